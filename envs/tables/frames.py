"""Each map as each team has it: turned, with doors, objectives and pickups numbered anew."""

from typing import Any

import numpy as np

from fogline.envs.scenario import GameMap, Scenario
from fogline.envs.support.columns import Array
from fogline.envs.tables.boards import Board, build_board
from fogline.envs.tables.records import HEADING_BITS, Frames, Teams


def build_frames(scenario: Scenario, maps: tuple[GameMap, ...], teams: Teams[Array]) -> tuple[list[Board], Array, Any]:
    """The boards, the frames and the spawn cells. Frames that look the same, as on a symmetric map, share a board."""
    boards: list[Board] = []
    numbers: dict[Any, int] = {}
    side, count = max(maps[0].terrain.shape), len(scenario.teams)

    def turned(team: int, cells: Array) -> Array:
        y, x = np.divmod(cells, side)
        row, column = teams.yx[team] * x + teams.yy[team] * y, teams.xx[team] * x + teams.xy[team] * y
        return (row + teams.y0[team]) * side + column + teams.x0[team]

    def board_of(terrain: Array, objectives: Array, tile_cells: Array, signs: list[str]) -> int:
        tiles = dict(sorted(zip(tile_cells.tolist(), signs, strict=True)))
        key = (terrain.shape, terrain.tobytes(), *sorted(objectives), *tiles.items())
        if key not in numbers:
            numbers[key] = len(boards)
            boards.append(build_board(scenario, terrain, sorted(objectives), tiles))
        return numbers[key]

    frames, spawns = [], []
    for game_map in maps:
        sites = np.sort(np.array([y * side + x for x, y in game_map.objectives], int))
        tiles = np.array([y * side + x for (x, y), _ in game_map.tiles], int)
        signs = [sign for _, sign in game_map.tiles]
        world, homes = board_of(game_map.terrain, sites, tiles, signs), []
        for team, places in enumerate(map(np.array, game_map.spawns)):
            places = places[turned(team, places @ (1, side)).argsort()]
            spawns.append(places @ (1, side))
            homes.append(spawns[-1][((places * len(places) - places.sum(axis=0)) ** 2).sum(axis=1).argmin()])
        for team, home in enumerate(homes):
            door_order, site_order = turned(team, boards[world].doors).argsort(), turned(team, sites).argsort()
            way = (boards[world].paths[home, sites[site_order]] >> HEADING_BITS).astype(int)
            terrain = np.rot90(game_map.terrain, -teams.turn[team] // 2)
            frame = Frames.fill(
                board=board_of(terrain, turned(team, sites), turned(team, tiles), signs),
                world_board=world,
                home=turned(team, home),
                rival_home=turned(team, homes[(team + 1) % count]),
                world_home=home,
                spawns=len(game_map.spawns[team]),
                sites=-(-len(sites) // 2),
                door_in=door_order.argsort(),
                door_out=door_order,
                objective_in=site_order.argsort(),
                pickup_in=turned(team, boards[world].pickups).argsort().argsort(),
                site=site_order[np.argsort(-way, kind="stable")],
            )
            frames.append(frame)
    return boards, np.reshape(frames, (len(maps), count)), spawns
