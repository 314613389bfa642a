"""The fields of `entities-v1`. They are the same in every scenario, and each row is whole cache lines."""

from fogline.envs.observations.fields import Fields
from fogline.envs.support.limits import MAX_SKILLS

# Of one status, or of all that a unit has. Skills, places and units end with these.
_STATUS = (
    "status_ticks:cooldown status_health:share status_damage:factor status_taken:factor "
    "status_hidden:cooldown status_rooted:cooldown status_silenced:cooldown status_sight:cells"
)
_HIT = "damage:share heal:share stun:timer slow:timer block:timer push:cells interrupt pierce"

STATUS = Fields(_STATUS)
ME = Fields(
    "alive slot:count respawn:wait x:place y:place facing_x facing_y lag:timer dealt:share healed:share kills:count "
    "nearest_heading_x nearest_heading_y nearest_path:path free:cells*8 "
    "door_present door_adjacent door_dx:cells door_dy:cells door_closed noise_fresh:cells noise_x noise_y "
    "zone_margin:cells zone:cells clock:clock tick:clock score_share:percent rival_share:percent "
    "allies:count enemies:count "
    "zone_damage:share potion:share respawn_time:wait sight:cells near:cells back_percent:factor block_percent:factor "
    "target_slots:count private teams:count"
)
UNITS = Fields(
    "present visible age:wait kit:kit dx:cells dy:cells distance:cells clear facing_x facing_y exposed carrying "
    "health:share wounds:share hurt:share mana:share max_mana:share mana_regen:share potions:count "
    f"windup:timer stun:timer slow:timer block:timer casting:count cooldown:cooldown*{MAX_SKILLS} "
    "target_dx:cells target_dy:cells aims_at_me threat:share attackers:count incoming:share "
    f"beside:count around:count {_STATUS}"
)
SKILLS = Fields(
    "present ready wait:cooldown at_enemy at_ally at_self hostile range:cells cost:share cooldown:cooldown "
    f"windup:timer area:cells dash:cells leech:factor critical_chance:percent critical_bonus:factor {_HIT} {_STATUS}"
)
GOALS = Fields(
    "present dx:cells dy:cells distance:cells heading_x heading_y path:path radius:cells inside stand work carry "
    "owner progress:percent allies:count enemies:count"
)
PLACES = Fields(
    "present area pickup terrain dx:cells dy:cells heading_x heading_y path:path radius:cells inside affects_me "
    f"wait:wait age:wait returns:wait mana:share {_HIT} {_STATUS}"
)
PARTS = {"me": ME, "enemies": UNITS, "allies": UNITS, "skills": SKILLS, "goals": GOALS, "places": PLACES}
