"""Write examples/city*.csv: a made-up city, its air pollution, its asthma cases and its zones.

The values come from no Gaussian process: sources whose plumes fade along the streets, the local
traffic, and an instrument whose error grows with the reading. Asthma follows the pollution, and a
corner's zone is that of the nearest of a few centres, with some exceptions.
"""

import csv
import math
import random
from pathlib import Path

import networkx as nx

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
SIDE, RIVER, BRIDGES, PILOT = 22, 12, (3, 11, 18), 80


def streets(rng: random.Random) -> "nx.Graph[str]":
    """A grid that lacks some streets, and is cut by a river with three bridges."""
    city: nx.Graph[str] = nx.Graph()
    for x in range(SIDE):
        for y in range(SIDE):
            corner = f"{chr(65 + x)}{y + 1}"
            if x > 0 and (y in BRIDGES if x == RIVER else rng.random() < 0.85):
                city.add_edge(f"{chr(64 + x)}{y + 1}", corner)
            if y > 0 and rng.random() < 0.85:
                city.add_edge(f"{chr(65 + x)}{y}", corner)
    city.remove_nodes_from(set(city) - max(nx.connected_components(city), key=len))
    return city


def write_health(rng: random.Random, level: dict[str, float]) -> None:
    """Cases among the residents, which were counted at a third of the corners."""
    counted = set(rng.sample(list(level), len(level) // 3))
    with (EXAMPLES / "city-health.csv").open("w", encoding="utf-8") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["corner", "cases", "residents", "district", "x", "y"])
        for corner, pollution in level.items():
            x, y = ord(corner[0]) - 65, int(corner[1:]) - 1
            residents = round(rng.lognormvariate(4.5, 0.6))
            cases = sum(rng.random() < 4e-5 * pollution**2 for _ in range(residents))
            district = ("south", "north")[2 * y >= SIDE] + ("-west", "-east")[x >= RIVER]
            table.writerow([corner, cases if corner in counted else "", residents, district, x, y])


def write_zones(rng: random.Random, city: "nx.Graph[str]") -> None:
    """The use of the land, which was surveyed at 120 corners."""
    zones, corners = ("homes", "shops", "industry"), list(city)
    centres = rng.sample(corners, 9)
    steps = [nx.single_source_shortest_path_length(city, centre) for centre in centres]
    with (EXAMPLES / "city-zones.csv").open("w", encoding="utf-8") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["corner", "zone"])
        for corner in sorted(rng.sample(corners, 120)):
            distances = [own[corner] for own in steps]
            usual = zones[distances.index(min(distances)) % len(zones)]
            table.writerow([corner, usual if rng.random() < 0.95 else rng.choice(zones)])


def main() -> None:
    rng = random.Random(1)
    city = streets(rng)
    corners = list(city)
    level = dict.fromkeys(corners, 12.0)
    for source in rng.sample(corners, 25):
        height, reach = rng.uniform(5, 20), rng.uniform(1.5, 4)
        for corner, steps in nx.single_source_shortest_path_length(city, source).items():
            level[corner] += height * math.exp(-0.5 * (steps / reach) ** 2)
    pilot = set(rng.sample(corners, PILOT))

    with (EXAMPLES / "city.csv").open("w", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([("from", "to"), *city.edges])
    with (EXAMPLES / "city-air.csv").open("w", encoding="utf-8") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["corner", "no2", "traffic", "no2_survey"])
        for corner in corners:
            traffic = round(rng.gammavariate(3, 1.5), 1)
            reading = round((level[corner] + 1.2 * traffic) * rng.lognormvariate(0, 0.06), 1)
            table.writerow([corner, reading if corner in pilot else "", traffic, reading])
    write_health(rng, level)
    write_zones(rng, city)


if __name__ == "__main__":
    main()
