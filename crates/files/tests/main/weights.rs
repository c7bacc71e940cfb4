//! Which numbers on the edges count, and as what.

use crate::writers::{advice, read_flagged};
use crate::{assert_refused, read, read_unweighted, show};

const GRAPHML: &str = "<graphml><key id='d' for='edge' attr.name='weight'/><graph><node id='1'/><node id='2'/>\
    <node id='3'/><edge source='1' target='2'><data key='d'>4</data></edge>\
    <edge source='2' target='3'><data key='d'>0</data></edge></graph></graphml>";

#[test]
fn named_weights_count_by_default_and_0_is_never_an_edge() {
    for text in [
        "from,to,length,Weight / 1,2,9,4 / 2,3,9,0",
        "Var1,Var2,value / 1,2,4 / 2,3,0",
        "1 2 {'weight': 4} / 2 3 {'weight': 0}",
        "% asym posweighted / 1 2 4 / 2 3 0",
        "%%MatrixMarket matrix coordinate real general / 3 3 2 / 1 2 4 / 2 3 0",
        ",1,2,3 / 1,0,4,0 / 2,4,0,0 / 3,0,0,0",
        "*Vertices 3 / *Edges / 1 2 4 / 2 3 0",
        "graph [ node [ id 1 ] node [ id 2 ] node [ id 3 ] edge [ source 1 target 2 value 4 ] edge [ source 2 target 3 value 0 ] ]",
        GRAPHML,
    ] {
        assert_eq!(show(read(text)), "1-2=4 3", "{text}");
        assert!(
            !read_unweighted(text).unwrap().report.ignored.is_empty(),
            "{text}"
        );
        assert_eq!(show(read_unweighted(text)), "1-2 3", "{text}");
    }
    assert_eq!(show(read("from,to,weight / a,b,1 / b,c,1")), "a-b b-c");
    assert_eq!(show(read("from,to,weight / a,b,2 / b,c,")), "a-b=2 b-c=1");
    assert_eq!(show(read("from,to,value / a,b,red")), "a-b");
    assert_refused(read("from,to,weight / a,b,-1"), 2, "--unweighted");
}

#[test]
fn other_numbers_are_left_out_unless_that_could_change_the_edges() {
    for text in ["1 2 0.5 / 2 3 4", "from,to,lanes / 1,2,0 / 2,3,4"] {
        assert_eq!(read(text).unwrap().report.ignored.len(), 1);
        assert_eq!(show(read(text)), "1-2 2-3");
    }
    let zero = "a b 0.5 / b c 0.0";
    assert_eq!(advice(&read(zero)), Some("--weighted"));
    assert_eq!(show(read_unweighted(zero)), "a-b c");
    assert_eq!(show(read_flagged(zero, "--ends 1,2")), "a-b b-c");
    let melted = "Var1,Var2,Freq / a,b,2 / a,c,0 / a,d,0 / b,c,1 / b,d,0 / c,d,3";
    assert_eq!(
        show(read_flagged(melted, advice(&read(melted)).unwrap())),
        "a-b=2 b-c=1 c-d=3"
    );
}

#[test]
fn a_table_of_distances_is_not_taken_for_similarities() {
    let distances = "0 1 3 6 / 1 0 2 5 / 3 2 0 3 / 6 5 3 0";
    assert_eq!(advice(&read(distances)), Some("--invert-weights"));
    assert!(read_flagged(distances, "--weighted").is_ok());
    let melted = |far| {
        read(&format!(
            "from,to,value / a,b,1 / a,c,3 / a,d,{far} / b,c,2 / b,d,5 / c,d,3"
        ))
    };
    assert_eq!(advice(&melted(6)), Some("--invert-weights"));
    assert!(melted(60).unwrap().graph.is_weighted());
    let roads = read("from,to,length / a,b,4 / b,a,2 / b,c,8").unwrap();
    assert_eq!(
        Vec::from_iter(roads.by_lengths().unwrap().edges()),
        [(0, 1, 0.5), (1, 2, 0.125)]
    );
    assert_eq!(read("from,to,length / a,b,0").unwrap().by_lengths(), None);
    assert_eq!(
        advice(&read_flagged("0 2 map ID / 1 2 7", "--weighted")),
        Some("--invert-weights")
    );
}

#[test]
fn a_name_is_matched_exactly_or_else_only_if_it_is_unique() {
    let text = "from,to,Weight,weight / a,b,2,3";
    assert_eq!(show(read(text)), "a-b=3");
    assert_eq!(show(read_flagged(text, "--weight-column Weight")), "a-b=2");
    assert_refused(
        read_flagged(text, "--weight-column WEIGHT"),
        1,
        "two columns",
    );
    assert_refused(
        read_flagged(GRAPHML, "--weight-column cost"),
        1,
        "only `weight`",
    );
}
