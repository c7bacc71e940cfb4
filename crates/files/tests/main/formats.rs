//! Matrix Market, Pajek, GML and GraphML.

use crate::{assert_refused, read, read_weighted, read_with, show};

fn matrix(rest: &str) -> String {
    format!("%%MatrixMarket matrix {rest}")
}

fn graphml(keys: &str, graph: &str) -> String {
    format!(
        "<?xml version='1.0'?><graphml>{keys}<graph edgedefault='directed'>{graph}</graph></graphml>"
    )
}

#[test]
fn matrix_market_has_every_storage() {
    let pattern = "%%matrixmarket matrix coordinate pattern symmetric / 4 4 2 / 2 1 / 3 2";
    assert_eq!(show(read(pattern)), "1-2 2-3 4");
    for rest in [
        "coordinate real general / % comment /  / 3 3 3 / 1 2 2.0 / 3 2 5e0 / 1 3 0",
        "array real general / 3 3 / 0 / 2 / 0 / 2 / 0 / 5 / 0 / 5 / 0",
        "array integer symmetric / 3 3 / 9 / 2 / 0 / 9 / 5 / 9",
        "array real skew-symmetric / 3 3 / 2 / 0 / 5",
    ] {
        assert_eq!(show(read_weighted(&matrix(rest))), "1-2=2 2-3=5", "{rest}");
    }
    assert_eq!(
        show(read(&matrix(
            "coordinate complex hermitian / 3 3 2 / 2 1 0 1 / 3 1 0 0"
        ))),
        "1-2 3"
    );
}

#[test]
fn matrix_market_must_match_its_size_line() {
    let pattern = |rest| read(&matrix(&format!("coordinate pattern general / {rest}")));
    assert_refused(pattern("3 4 1 / 1 2"), 2, "square");
    assert_refused(pattern("3 3 2 / 1 2"), 2, "ends after 1");
    assert_refused(pattern("3 3 1 / 1 2 / 2 3"), 4, "there are more");
    assert_refused(pattern("3 3 1 / 0 2"), 3, "from 1 to 3");
    assert_refused(pattern("4000000000 4000000000 1 / 1 2"), 2, "limit");
    assert_refused(pattern("3 3 999999999999 / 1 2"), 2, "too short");
    assert_refused(
        read_weighted(&matrix("coordinate pattern general / 2 2 1 / 1 2")),
        1,
        "weights",
    );
}

#[test]
fn pajek_has_every_section() {
    let relations =
        read("*Vertices 4 / *Arcs :1 \"x\" / 1 2 / *Arcs :2 \"y\" / 2 1 / *Edges / 2 3").unwrap();
    assert_eq!(relations.report.duplicates_merged, 1);
    assert_eq!(show(Ok(relations)), "1-2 2-3 4");
    let labelled = "% note / *Network n / *vertices 3 / 1 \"a b\" 0.1 0.2 / 2 c / *edges / 1 2 2.5 c Red / 2 3 c Red";
    assert_eq!(show(read_weighted(labelled)), "a b-c=2.5 c-3=1");
    assert_eq!(
        show(read("*Vertices 4 / *Arcslist / 1 2 3 / *Edgeslist / 4 1")),
        "1-2 1-3 1-4"
    );
    assert_eq!(
        show(read_weighted("*Vertices 2 / *Matrix / 0 3 / 3 0")),
        "1-2=3"
    );
    assert_eq!(show(read("*Vertices 3 1 / *Matrix / 0 1")), "1-3 2");
    assert_eq!(
        show(read(
            "*Vertices 2 / 1 x / 2 x / *Edges / 1 2 / *Partition p / *Vertices 2 / 1 / 1"
        )),
        "1-2"
    );
}

#[test]
fn broken_pajek_is_refused() {
    assert_refused(read("*Vertices 2 / *Edges / 1 3"), 3, "from 1 to 2");
    assert_refused(read("*Vertices 99999999999"), 1, "limit");
    assert_refused(read("*Vertices 2 / *Matrix / 0 1 / 1"), 4, "ends after 3");
    assert_refused(read("*Vertices 2 / *Vertices 3"), 2, "second network");
}

#[test]
fn gml_nodes_are_named_by_label_or_id() {
    let plain = read("graph [ node [ id 5 ] node [ id 7 ] node [ id 9 ] edge [ source 5 target 7 ] edge [ source 7 target 5 ] ]").unwrap();
    assert_eq!(plain.report.duplicates_merged, 1);
    assert_eq!(show(Ok(plain)), "5-7 9");
    let labelled = "Creator \"x [ y\" / # comment / graph[edge[source 1 target 2 value 2.5 graphics[weight 9]] / \
                    node[id 1 label \"R&amp;D &#233; &x; ]\"] node[graphics[id 1] id 2 label \"A&M\"]]";
    assert_eq!(show(read_weighted(labelled)), "R&D é &x; ]-A&M=2.5");
    assert_eq!(
        show(read(
            "graph [ node [ id 1 label \"a\" ] node [ id 2 label \"a\" ] ]"
        )),
        "1 2"
    );
}

#[test]
fn broken_gml_is_refused() {
    assert_refused(
        read("graph [ / node [ id 1 ] / edge [ source 1 target 2 ] ]"),
        3,
        "never declared",
    );
    assert_refused(
        read("graph [ / node [ id 1 ] / node [ id 1 ] ]"),
        3,
        "twice",
    );
    assert_refused(read("graph [ / node [ id 1 ]"), 2, "ends before");
    assert_refused(read(&"graph [ ".repeat(100_000)), 1, "limit of 100");
}

#[test]
fn graphml_has_defaults_nesting_and_references() {
    let keys = "<key id='w' for='edge' attr.name='weight'><default>3</default></key>\
                <key id='k' for='edge' attr.name='km'/><key id='n' for='node' attr.name='weight'/>";
    let text = graphml(
        keys,
        "<edge source='a&amp;' target='&#233;'><data key='w'> <![CDATA[2]]>&#46;5</data><data key='k'>7</data></edge>\
         <!-- <node id='no'/> --><node id='a&amp;'><data key='n'><y:node id='no'/></data></node>\
         <node id='é'><graph><node id='c'><port name='p'/></node></graph></node>\
         <edge source='é' target='c'><data key='k'>8</data></edge>",
    );
    assert_eq!(show(read_weighted(&text)), "a&-é=2.5 é-c=3");
    assert_eq!(
        show(read_with(&text, |options| options.weight_column = Some("km".into()))),
        "a&-é=7 é-c=8"
    );
    let named = graphml(
        "<key id='v' for='node' attr.name='name'/>",
        "<node id='n0'><data key='v'>Ann</data></node>",
    );
    assert_eq!(show(read(&named)), "Ann");
}

#[test]
fn graphml_expands_no_entity_of_its_own() {
    for graph in [
        "<node id='&big;'/>",
        "<node id='a'><desc>&big;</desc></node>",
    ] {
        let text = format!(
            "<!DOCTYPE graphml [<!ENTITY big 'aaaa'>]> / <graphml><graph>{graph}</graph></graphml>"
        );
        assert_refused(read(&text), 2, "`big` is not expanded");
    }
}

#[test]
fn broken_graphml_is_refused() {
    assert_refused(
        read(&graphml(
            "",
            "<node id='a'/> / <edge source='a' target='b'/>",
        )),
        2,
        "never declared",
    );
    assert_refused(read(&graphml("", "<hyperedge/>")), 1, "hyperedges");
    assert_refused(read(&graphml("", "<node id='a'>")), 1, "malformed");
    assert_refused(
        read(&graphml("", &"<a>".repeat(100_000))),
        1,
        "limit of 100",
    );
    assert_refused(read("<graphml><graph><node id='a'/>"), 1, "ends before");
    assert_refused(read("<?xml version='1.0'?><gexf/>"), 1, "not GraphML");
}

#[test]
fn names_survive_their_writers() {
    let pajek =
        r#"*Vertices 3 / 1 "the "Old" Mill" 0.1 / 2 "a &#34;b&#34;" / 3 "C:\" / *Edges / 1 2"#;
    assert_eq!(show(read(pajek)), r#"the "Old" Mill-a "b" C:\"#);
    let drawn = |id, label| {
        format!(
            "<node id='{id}'><data key='d'><y:ShapeNode><y:NodeLabel>{label}<y:Model/></y:NodeLabel><y:NodeLabel>2</y:NodeLabel></y:ShapeNode></data></node>"
        )
    };
    let yed = graphml(
        "",
        &(drawn("n0::n1", "Old\n Mill") + &drawn("n7", "R&amp;D")),
    );
    assert_eq!(show(read(&yed)), "Old Mill R&D");
    let polish = b"<?xml version='1.0' encoding='ISO-8859-2'?><graphml><graph><node id='\xa3\xf3d\xbc'/></graph></graphml>";
    assert_eq!(
        show(gpcurves_files::read_bytes(polish, &Default::default())),
        "Łódź"
    );
}
