"""The field's reference algorithms. Each is a `Method`, and `training.py` puts any of them on the fast collector."""

from fogline.training.algorithms.reference.ippo import Ippo
from fogline.training.algorithms.reference.mappo import Mappo
from fogline.training.algorithms.reference.method import Method
from fogline.training.algorithms.reference.qmix import Qmix
from fogline.training.algorithms.reference.vdn import Vdn

METHODS: dict[str, type[Method]] = {"ippo": Ippo, "mappo": Mappo, "vdn": Vdn, "qmix": Qmix}
