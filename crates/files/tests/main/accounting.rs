//! A reading accounts for the whole file, or is refused with advice that settles it.

use crate::writers::{NAMINGS, advice, read_flagged, samples, seeded};
use crate::{assert_refused, read, read_weighted, show};
use proptest::prelude::*;

/// Layouts that need no flag.
const ORDINARY: [&str; 27] = [
    "$a $b",
    "$a $b $w",
    "$b\t$a\t$w",
    "$a,$b,$i",
    "$a $b $i $t",
    "$a,$b,road",
    "$a $b {}",
    "$a $b {'weight': $w, 'name': 'High Street'}",
    "# Nodes: many / # FromNodeId\tToNodeId / $a\t$b",
    "u,v,w / $a,$b,$i",
    ",source,target,weight / $k,$a,$b,$w",
    "Source,Target,Type,Id,Label,Weight / $a,$b,Undirected,$k,,$w",
    "node1;node2;lanes;built / $a;$b;$i;$t",
    "exporter,importer,tonnes / $a,$b,$i",
    "time,from,to / $t,$a,$b",
    "Roads, 2020 /  / id,start,end,length / $k,$a,$b,$w",
    "\"\",\"from\",\"to\" / \"$k\",\"$a\",\"$b\"",
    "name,source,interaction,target / $a (pp) $b,$a,pp,$b",
    "Person A,Person B,since / $a,$b,201$i",
    "V1,V2,V3 / $a,$b,$w",
    "node_1,node_2 / $a,$b",
    "ORIGIN_ID,DEST_ID,flights / $a,$b,$i",
    "id,parent_id,depth / $a,$b,$i",
    "focal,neighbor,weight / $a,$b,$w",
    "source,target,start,end / $a,$b,$t,$t",
    "| from | to | / |------|----| / | $a | $b |",
    "u,v,key,length / $a,$b,0,$w",
];

/// Layouts whose first two columns are not the ends.
const MISLEADING: [&str; 18] = [
    "$k,$a,$b",
    "$k $a $b $w",
    "e$k,$a,$b",
    "$t\t$a\t$b",
    "$w,$a,$b",
    "e $a $b",
    "$a\t$w\t$b",
    "$a\tbinds\t$b",
    "$a -> $b",
    "bus$i,$a,$b",
    "2020-01-0$i,$a,$b",
    "$a\t$b $w",
    "t,i,j / $i,$a,$b",
    "OBJECTID,FNODE,TNODE,Shape_Length / $k,$a,$b,$w",
    "year,exporter,importer,value / 201$i,$a,$b,$w",
    "person1,person2,start,end / $a,$b,$t,$t",
    "#Interaction\tGene A\tGene B / 7$k\t$a\t$b",
    "Name|Code|Neighbour|Its code / $a, ZZ|$a|$b, ZZ|$b",
];

proptest! {
    #![proptest_config(seeded(40))]

    /// Trees are among the graphs, since their columns look most like ids.
    #[test]
    fn ordinary_files_need_no_flag(sample in samples(&NAMINGS, 0..3)) {
        for layout in ORDINARY {
            let network = read(&sample.table(layout));
            let is_right = network.as_ref().is_ok_and(|network| sample.is(network) && network.report.warnings.is_empty());
            prop_assert!(is_right, "{layout}: {:?}", network.map(|network| network.report));
        }
    }

    #[test]
    fn no_layout_is_misread_in_silence_and_its_advice_is_right(sample in samples(&NAMINGS, 1..3)) {
        let join = |head: &str, links: Vec<(&str, f64)>| links.iter().fold(head.to_owned(), |row, link| row + ";" + link.0);
        for text in MISLEADING.map(|layout| sample.table(layout)).into_iter().chain([sample.lists(join)]) {
            // A header in unknown words is a question of its own.
            let first = read(&text);
            let header = advice(&first).filter(|&flags| flags == "--header").unwrap_or("");
            let outcome = read_flagged(&text, header);
            let flags = format!("{header} {}", advice(&outcome).unwrap_or(""));
            let network = read_flagged(&text, &flags);
            let has_counts = |network: &gpcurves_files::Network| {
                (network.graph.node_count(), network.graph.edge_count()) == (sample.names.len(), sample.edges.len())
            };
            // Where nodes have both a name and a code, either will do.
            let is_right = network.is_ok_and(|network| sample.is(&network) || (text.contains('|') && has_counts(&network)));
            prop_assert!(is_right, "{flags:?} after {:?} on\n{text}", outcome.as_ref().map(|network| &network.report));
        }
    }
}

#[track_caller]
fn assert_asks(text: &str, words: &str) {
    let outcome = read(text);
    assert!(
        outcome
            .as_ref()
            .is_err_and(|error| error.to_string().contains(words)),
        "{text}: {outcome:?}"
    );
}

#[test]
fn each_column_is_accounted_for() {
    let report = read_weighted("id,from,to,weight,road / 0,a,b,2,A1")
        .unwrap()
        .report;
    assert_eq!(
        (report.weights.unwrap(), report.ignored),
        ("weight".into(), vec!["id".into(), "road".into()])
    );
    assert_eq!(
        report.notes[1],
        "edges join the columns `from`, `to`; ignored: `id`, `road`"
    );
    let report = read_flagged("7 a b 2 / 9 b c 3", "--ends 2,3")
        .unwrap()
        .report;
    assert_eq!(report.ignored, ["1", "4"]);
}

#[test]
fn the_advice_is_for_the_nodes_and_not_for_their_classes() {
    let text = "900 Ann Bob 1A 1B / 900 Bob Cy 1B 1C / 920 Cy Di 1C 1A / 940 Di Bob 1A 1B"
        .replace(" / ", "\n");
    assert_eq!(advice(&read(&text.replace(' ', "\t"))), Some("--ends 2,3"));
    assert_eq!(
        show(read("0,1,2 / 1,2,3 / 2,3,4 / 3,4,5")),
        "0-1 1-2 2-3 3-4"
    );
}

#[test]
fn a_table_of_nearest_neighbours_is_no_edge_list() {
    for text in [
        "id,n1,n2 / 1,2,3 / 2,1,3 / 3,1,2 / 4,1,2",
        "1 2 3 / 2 1 3 / 3 1 2 / 4 1 2",
    ] {
        let lists = read_flagged(text, advice(&read(text)).unwrap());
        assert_eq!(show(lists), "1-2 1-3 1-4 2-3 2-4", "{text}");
    }
}

#[test]
fn options_settle_the_reading() {
    for (text, flags, expected) in [
        ("7 a b 2 / 9 b c 3", "--ends 2,3 --weighted", "a-b=2 b-c=3"),
        ("a 2 b / b 3 c", "--ends 1,3 --weighted", "a-b=2 b-c=3"),
        ("k,Gene A,Gene B / 1,a,b", "--ends gene_b,genea", "b-a"),
        ("from to / 3 1 2 / 1 2 4", "--ends 2,3", "1-2 2-4"),
        ("a,1:b / b:c;d", "--separator :", "a,1-b b-c;d"),
        ("1,2 / 2,-1.0 / 3,-1", "--missing -1", "1-2 3"),
        ("1,1 / 2,1", "--bipartite", "left:1-right:1 right:1-left:2"),
    ] {
        assert_eq!(show(read_flagged(text, flags)), expected, "{text}");
    }
    assert_refused(read_flagged("a b / b c", "--ends 1,3"), 1, "from 1 to 2");
    assert_refused(read_flagged("a b / b c", "--ends 1,1"), 1, "two different");
    assert_refused(read_flagged("a b", "--separator ::"), 0, "no separator");
    assert_refused(
        read_flagged("*Vertices 1", "--ends 1,2"),
        0,
        "does not apply",
    );
    assert_refused(
        read_flagged("1 2 3 / 2 3 4", "--weight-column 2"),
        1,
        "both",
    );
}

#[test]
fn a_missing_end_leaves_a_lone_node_where_the_file_shows_that() {
    assert_eq!(show(read("from,to / 1,2 / 3,NA")), "1-2 3");
    assert_eq!(show(read("\"NA\",\"b\" / \"b\",NA / \"c\",NA")), "NA-b c");
    assert_asks("from,to / Ann,Bob / Bob,NA", "--missing NA");
    assert_asks("from,to,weight / a,b,1 / b,,2", "fill it in");
    assert_asks("reach,next / 1,3 / 2,3 / 3,0", "--missing 0");
    assert_asks("u,v / -, / 10,11 / 11,12", "fill it in");
    assert_asks("u,v / ,11 / 11,12", "fill it in");
    assert_asks("Ann\tMill 0.5 / Ann\tQuay 1.5", "--separator space");
    assert_asks("5 6 / 6 7 / 7 -1", "--missing -1");
    assert_asks("from,to / a,b / b,- / c,-", "--missing -");
    assert_refused(read("from,to / a,b / ,c"), 3, "fill it in");
    assert_refused(read("from,to,weight / a,b,1 / Total,,1"), 3, "a total");
    let namibia = read("from,to / ZA,NA / NA,BW").unwrap();
    assert_eq!(
        (namibia.graph.node_count(), namibia.report.warnings.len()),
        (3, 0)
    );
}

#[test]
fn names_that_a_program_has_damaged_are_refused() {
    assert_asks("from,to / 01,2 / 2,1", "`01` and `1`");
    assert_asks("from,to / a,7 / 7.0,a", "`7.0` and `7`");
    assert_asks("from,to / Oslo,Rome / Rome,oslo", "`Oslo` and `oslo`");
    assert_asks("1.23457e+06 5 / 5 6", "rounded");
    assert_asks("123456789012345000 123456789012346000", "rounded");
    assert_asks("from,to / TP53,2-Sep / TP53,MDM2", "date");
    assert_asks(
        "from,to / Orléans,Tours / Tours,OrlÃ©ans",
        "may be one node",
    );
    assert_eq!(
        show(read_flagged(
            "from,to / 01,NA / NA,1 / 1,x",
            "--exact-names"
        )),
        "01-NA NA-1 1-x"
    );
}

#[test]
fn lines_that_may_be_data_or_not_are_named() {
    assert_asks("1 2 / 2 3 / 3 4 / 4 5 / 5 6 / Total 5", "line 6");
    assert_asks("from,to / a,b / Source,Target / b,c", "line 3");
    assert_asks("from,to / a,b / #c,d", "line 3");
    assert_asks("# 1 / 2 7 / 3 7 / # 2 / 3 8 / # 3 / 1 9", "LGL");
    assert_asks("0,1,2 / 1,2,0.5 / 2,3,1.5", "--header");
    let disabled = read("from,to / a,b / #b,c / c,a").unwrap();
    assert_eq!(
        (disabled.graph.edge_count(), disabled.report.warnings.len()),
        (2, 0)
    );
}

#[test]
fn advice_is_withheld_where_it_would_mislead() {
    for text in [
        "Ann Lee Bob Ray / Bob Ray Eve Fox / Eve Fox Ann Lee",
        "a\tpp\tb\tc / b\tpp\tc / c\tpp\td / d\tpp\te",
        "1 2 2 3 / 2 1 1 / 3 2 1 4 / 4 1 3",
        "900 10 20 / 900 10 21 / 920 11 22 / 920 10 23 / 940 12 24 / 940 12 25 / 960 11 26 / 960 13 27 / 980 13 28 / 980 14 29 / 990 14 30 / 990 14 31",
        "from,to / a,b;c / b,a;c / c,a;b",
        "1 Mill / 2 Quay / # / 1 2",
    ] {
        let outcome = read(text);
        assert!(
            outcome.is_err() && advice(&outcome).is_none(),
            "{text}: {outcome:?}"
        );
    }
}

#[test]
fn lengths_are_not_taken_for_similarities_in_silence() {
    let graphml = "<graphml><key id='d' for='edge' attr.name='length'/><graph><node id='1'/><node id='2'/>\
                   <edge source='1' target='2'><data key='d'>4</data></edge></graph></graphml>";
    for text in [
        "from,to,length / 1,2,4",
        "from,to,lanes,Distance (km) / 1,2,2,4",
        "1 2 {'length': 4}",
        "p sp 2 1 / a 1 2 4",
        "graph [ node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 distance 4 ] ]",
        graphml,
    ] {
        assert!(read(text).unwrap().report.has_lengths, "{text}");
        assert_eq!(
            advice(&read_weighted(text)),
            Some("--invert-weights"),
            "{text}"
        );
        let inverted = read_flagged(text, "--invert-weights");
        assert_eq!(advice(&inverted), None);
        assert_eq!(show(inverted), "1-2=0.25");
    }
}

#[test]
fn a_dynamic_network_is_read_as_it_ends() {
    let text = "% sym dynamic / 1 2 +1 30 / 2 1 -1 20 / 1 2 +1 10 / 2 3 +1 10 / 3 2 -1 40";
    assert_eq!(show(read(text)), "1-2 3");
    assert_refused(read("% sym dynamic / 1 2 5 10"), 2, "+1 or -1");
    assert_asks("% sym unweighted / % 3 3 3 / 1 2 / 2 3", "cut short");
}
