import pytest
from staging import BACKENDS, EffectFight


@pytest.fixture(params=BACKENDS)
def staged(request):
    """Makes an EffectFight from a drawing and skills, on each back end."""
    return lambda drawing, skills, **settings: EffectFight(drawing, request.param, skills, **settings)
