//! Seeded property tests of the readers.

use crate::gzip;
use crate::writers::seeded;
use gpcurves_files::{Format, ReadOptions, read_bytes};
use gpcurves_graphs::Graph;
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{Index, select};

const FORMATS: &[Format] = &[
    Format::EdgeList,
    Format::MatrixMarket,
    Format::GraphMl,
    Format::Gml,
    Format::Pajek,
];

/// A weighted graph and distinct, awkward names for its nodes.
fn named_graphs() -> impl Strategy<Value = (Graph, Vec<String>)> {
    (1..12u32).prop_flat_map(|nodes| {
        let edges = btree_map((0..nodes, 0..nodes), 1e-6..1e6, 0..40);
        let names = vec("[a-zé漢#%,;&<>'\\[\\] ]{0,6}", nodes as usize);
        (edges, names).prop_map(|(edges, names)| {
            let edges: Vec<_> = edges
                .into_iter()
                .filter(|((i, j), _)| i < j)
                .map(|((i, j), w)| (i, j, w))
                .collect();
            let names: Vec<_> = names
                .iter()
                .zip(0..)
                .map(|(name, k)| format!("v{k}_{name}."))
                .collect();
            (
                Graph::from_weighted_edges(names.len(), &edges).unwrap(),
                names,
            )
        })
    })
}

fn write(format: Format, graph: &Graph, names: &[String]) -> String {
    let nodes = |line: &dyn Fn(usize) -> String| (0..names.len()).map(line).collect::<String>();
    let edges = |line: &dyn Fn(usize, usize, f64) -> String| {
        graph
            .edges()
            .map(|(i, j, w)| line(i, j, w))
            .collect::<String>()
    };
    let numbered = edges(&|i, j, w| format!("{} {} {w:e}\n", j + 1, i + 1));
    let escaped = |i: usize| names[i].replace('&', "&amp;").replace('<', "&lt;");
    let (n, m) = (graph.node_count(), graph.edge_count());
    match format {
        Format::MatrixMarket => {
            format!("%%MatrixMarket matrix coordinate real symmetric\n{n} {n} {m}\n{numbered}")
        }
        Format::Pajek => format!(
            "*Vertices {n}\n{}*Edges\n{numbered}",
            nodes(&|i| format!("{} \"{}\"\n", i + 1, names[i]))
        ),
        Format::Gml => format!(
            "graph [\n{}{}]",
            nodes(&|i| format!("node [ id {i} label \"{}\" ]\n", escaped(i))),
            edges(&|i, j, w| format!("edge [ source {i} target {j} weight {w} ]\n")),
        ),
        Format::GraphMl => format!(
            "<graphml><key id=\"w\" for=\"edge\" attr.name=\"weight\"/><graph>\n{}{}</graph></graphml>",
            nodes(&|i| format!("<node id=\"{}\"/>\n", escaped(i))),
            edges(&|i, j, w| format!(
                "<edge source=\"{}\" target=\"{}\"><data key=\"w\">{w}</data></edge>\n",
                escaped(i),
                escaped(j)
            )),
        ),
        // Self-loops declare the nodes, in order.
        _ => format!(
            "source,target,weight\n{}{}",
            nodes(&|i| format!("\"{0}\",\"{0}\",1\n", names[i])),
            edges(&|i, j, w| format!("\"{}\",\"{}\",{w}\n", names[i], names[j])),
        ),
    }
}

fn options(weighted: bool) -> ReadOptions {
    let mut options = ReadOptions::default();
    options.weighted = weighted.then_some(true);
    options
}

/// Whatever is read must be a simple graph whose edges are all accounted for.
pub fn check_outcome(bytes: &[u8], options: &ReadOptions) {
    if let Ok(network) = read_bytes(bytes, options) {
        let (graph, report) = (network.graph, network.report);
        let edges: Vec<_> = graph
            .edges()
            .map(|(i, j, w)| (i as u32, j as u32, w))
            .collect();
        assert!(Graph::from_weighted_edges(network.names.iter().len(), &edges).is_ok());
        let lost =
            report.self_loops_dropped + report.duplicates_merged + report.zero_weights_dropped;
        assert_eq!(report.edges_read, graph.edge_count() + lost);
    }
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn every_format_round_trips((graph, names) in named_graphs(), format in select(FORMATS), packed: bool) {
        let text = write(format, &graph, &names).into_bytes();
        let network = read_bytes(&if packed { gzip(&text) } else { text }, &options(true)).unwrap();
        prop_assert_eq!(network.report.format, format);
        prop_assert_eq!(network.graph, graph);
        if format != Format::MatrixMarket {
            prop_assert_eq!(network.names.iter().collect::<Vec<_>>(), names);
        }
    }

    #[test]
    fn mutated_files_never_panic(
        (graph, names) in named_graphs(),
        format in select(FORMATS),
        mutations in vec((any::<Index>(), 0..8usize, vec(prop_oneof![any::<u8>(), select(&b"\"\n ,0-9[]<>&*%#"[..])], 0..3)), 1..4),
        weighted: bool,
    ) {
        let mut bytes = write(format, &graph, &names).into_bytes();
        for (position, removed, inserted) in mutations {
            let start = position.index(bytes.len() + 1);
            bytes.splice(start..(start + removed).min(bytes.len()), inserted);
        }
        check_outcome(&bytes, &options(weighted));
    }

    #[test]
    fn scraps_of_edge_lists_never_panic(
        text in "(% (sym|bip)\n|from|to|[0-4]|[0-4] [0-4]\n|18446744073709551615|[aé.,;\t \n\"{#%]){0,24}",
        header: Option<bool>,
        weighted: bool,
    ) {
        let mut options = options(weighted);
        options.header = header;
        check_outcome(text.as_bytes(), &options);
    }
}
