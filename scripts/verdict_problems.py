"""Random problems on which the cavity method is exact, for `verdict_study.py`."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Setting:
    """A config's `graph`, its nodes if it is a file, further keys, and any sampling or kernel."""

    graph: str
    nodes: int | None = None
    keys: str = ""
    sampling: str | None = None
    kernel: str | None = None


def trees(r: random.Random, folder: Path) -> Setting:
    """Forests of up to 200 nodes, written into `folder`."""
    nodes = r.choice([12, 30, 80, 200])
    shape = r.choice(["uniform", "hubs", "broom", "caterpillar", "path", "forest"])
    ends, lines = [0], ["source,target"]
    for k in range(1, nodes):
        parent = {
            "uniform": r.randrange(k),
            "hubs": r.choice(ends),
            "broom": 0 if k < 0.9 * nodes else k - 1,
            "caterpillar": (k - 1) // 8 * 8,
            "path": k - 1,
            "forest": k if r.random() < 0.2 else r.randrange(max(0, k - 3), k),
        }[shape]
        lines.append(f"{parent},{k}")
        ends += [parent, k]
    (folder / "graph.csv").write_text("\n".join(lines) + "\n")
    return Setting('{kind="file",path="graph.csv"}', nodes)


def plain(r: random.Random, _: Path) -> Setting:
    """The usual ensembles."""
    graphs = [
        f'{{kind="regular",degree={r.choice([2, 3, 4, 6, 10])}}}',
        f'{{kind="erdos-renyi",mean_degree={r.choice([0.8, 1.5, 3, 6])}}}',
        f'{{kind="degrees",probabilities={{1=0.5,{r.choice([3, 4, 8])}=0.5}}}}',
        f'{{kind="power-law",exponent={r.choice([2.5, 3, 4])},cutoff=2}}',
    ]
    return Setting(r.choice(graphs))


def uneven(r: random.Random, _: Path) -> Setting:
    """A few nodes of high degree, which small graphs do not hold in their true share."""
    share = r.choice([0.007, 0.01, 0.02, 0.035])
    hub = round(r.choice([0.5, 1]) / share)
    graphs = [
        f'{{kind="degrees",probabilities={{{r.choice([1, 2, 3])}={1 - share},{hub}={share}}}}}',
        f'{{kind="block-model",fractions=[{1 - share},{share}],'
        f"affinities=[[{r.choice([0, 2])},{hub}],[{hub},0]]}}",
    ]
    return Setting(r.choice(graphs))


def teachers(r: random.Random, folder: Path) -> Setting:
    """The usual ensembles, with data from another kernel and noise, or with mistaken edges."""
    normalisation = r.choice(["global", "local"])
    keys = [
        f'teacher={{kernel={{kind="random-walk",p={r.choice([2, 5, 10])},a=2,'
        f'normalisation="{normalisation}"}},noise={r.choice([0.1, 0.01])}}}',
        f"student_graph={{{r.choice(['missing', 'spurious', 'rewired'])}=0.1}}",
    ]
    return Setting(plain(r, folder).graph, keys=r.choice(keys) + "\n")


def tasks(r: random.Random, folder: Path) -> Setting:
    """The usual ensembles, with a few correlated functions."""
    keys = f"tasks={{count={r.choice([2, 3])},correlation={r.choice([0.3, 0.7, 0.95])}}}\n"
    return Setting(plain(r, folder).graph, keys=keys, sampling="poisson")


def communities(r: random.Random, _: Path) -> Setting:
    """Dense clusters, and blocks of unequal size that keep to themselves."""
    share, degree, between = r.choice([0.5, 0.3, 0.13]), r.choice([2, 4, 8]), r.choice([0.1, 1])
    graphs = [
        f'{{kind="communities",size={r.choice([3, 5, 10])},density={r.choice([0.5, 0.8, 1])},'
        f"links={r.choice([1.5, 3, 5])}}}",
        f'{{kind="block-model",fractions=[{1 - share},{share}],'
        f"affinities=[[3,{between}],[{between},{degree / share}]]}}",
    ]
    return Setting(r.choice(graphs))


def with_inputs(r: random.Random, setting: Setting, folder: Path) -> Setting:
    """`setting` with uneven inputs, a measure or both, and often with a polynomial kernel."""
    rules = [f"degree_exponent={power}" for power in (-1, 0.5, 1)]
    if "block-model" in setting.graph:
        rules += 3 * [f"blocks=[1,{r.choice([0.1, 5])}]"]
    if setting.nodes:
        rows = [f"{node},{r.lognormvariate(0, 1.5):.3g}" for node in range(setting.nodes)]
        (folder / "weights.csv").write_text("\n".join(["node,value", *rows]) + "\n")
        rules += 3 * ['path="weights.csv"']
    measures = ['"labelled"', '"unlabelled"', f"{{{r.choice(rules)}}}"]
    if r.random() < 0.7:
        setting.keys += f"inputs={{{r.choice(rules)}}}\n"
        setting.sampling = r.choice(["poisson", "poisson", "fixed"])
        measures += ['"all"', '"inputs"']
    setting.keys += f"measure={r.choice(measures)}\n"
    polynomials = [[0, 0, 1], [1, 0, -1], [0.1, 0, 0, 0, 1], [1, -1], [0.3, 0.1, 1, 0.7]]
    if r.random() < 0.5:
        setting.kernel = f'kind="polynomial",coefficients={r.choice(polynomials)}'
    return setting


def tree_inputs(r: random.Random, folder: Path) -> Setting:
    """Forests whose nodes differ in their rates or their weights."""
    return with_inputs(r, trees(r, folder), folder)


def inputs(r: random.Random, folder: Path) -> Setting:
    """The same on the usual ensembles, and on blocks and clusters."""
    return with_inputs(r, r.choice([plain, plain, communities])(r, folder), folder)


FAMILIES: dict[str, Callable[[random.Random, Path], Setting]] = {
    family.__name__: family
    for family in (trees, plain, uneven, teachers, tasks, communities, tree_inputs, inputs)
}


def config(family: str, r: random.Random, folder: Path) -> str:
    """A problem of `family`, at one noise level and up to three values of ν."""
    setting = FAMILIES[family](r, folder)
    sampling = setting.sampling or r.choice(["poisson", "poisson", "fixed", "distinct"])
    least, most = 1 / (setting.nodes or 100), 0.95 if sampling == "distinct" else 8
    grid = setting.nodes or 1000
    nu = sorted({round(grid * least * (most / least) ** r.random()) / grid for _ in range(3)})
    kernels = [
        f'kind="random-walk",p={r.choice([1, 2, 4, 6, 10, 20])},a={r.choice([2, 3])}',
        f'kind="diffusion",lengthscale={r.choice([1, 2, 4])}',
        f'kind="matern",smoothness={r.choice([1, 1.5, 2])},lengthscale={r.choice([1, 3, 8])}',
    ]
    kernel = setting.kernel or r.choice(kernels)
    kernel += r.choice(["", "", "", ',normalisation="local"'])
    noise = r.choice([1, 0.1, 0.01, 1e-3, 1e-4])
    return (
        f'noise={noise}\nnu={nu}\nsampling="{sampling}"\nmethods=["cavity","simulation"]\n'
        f"graph={setting.graph}\nkernel={{{kernel}}}\n{setting.keys}"
    )
