"""Train one of EPyMARL's algorithms on Fogline, from an unchanged checkout of github.com/uoe-agents/epymarl.

pip install '.[train]' sacred pyyaml 'setuptools<81'
python examples/epymarl/train.py EPYMARL --config=qmix with env_args.map_name=duel t_max=20000
python examples/epymarl/train.py EPYMARL --config=qmix with env_args.protocol=script-v1 env_args.map_name=skirmish

EPYMARL is the checkout's folder, and the arguments after it are those of its src/main.py. Results go to its results/.
"""

import importlib.util
import runpy
import sys
from pathlib import Path
from types import ModuleType

from fogline.envs import epymarl_env

if __name__ == "__main__":
    main = Path(sys.argv[1] if len(sys.argv) > 1 else ".").resolve() / "src" / "main.py"
    if not main.is_file():
        sys.exit(f"There is no {main}. Name the folder of EPyMARL's checkout first.\n\n{__doc__}")
    sys.path.insert(0, str(main.parent))
    if importlib.util.find_spec("smaclite") is None:  # EPyMARL imports this game whichever one it plays.
        sys.modules["smaclite"] = ModuleType("smaclite")

    importlib.import_module("envs").REGISTRY["fogline"] = epymarl_env

    has_protocol = any(argument.startswith("env_args.protocol=") for argument in sys.argv)
    config = Path(__file__).resolve().with_name("protocol" if has_protocol else "fogline")  # EPyMARL adds ".yaml".
    sys.argv = [str(main), f"--env-config={config}", *sys.argv[2:]]
    runpy.run_path(str(main), run_name="__main__")
