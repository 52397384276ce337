//! Reading maps, and refusing bad ones.

use std::sync::Arc;

use dacd_envs::{Environment, Map, MapError, Maze, Reward};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn goal_count(map: Map) -> usize {
    Maze::new(Arc::new(map), Reward::Sparse).evaluation_goals()
}

#[test]
fn named_maps_have_their_goals_and_step_limits() {
    let expected = [
        ("u", 6, 300),
        ("bidirectional", 2, 300),
        ("spiral", 13, 600),
        ("medium", 26, 600),
        ("large", 46, 800),
    ];
    for (name, goals, limit) in expected {
        let map = Map::named(name).unwrap();
        assert_eq!((map.step_limit(), goal_count(map)), (limit, goals), "{name}");
    }
    assert_eq!(Map::named("motor"), None);
}

#[test]
fn rows_may_be_split_by_slashes_or_any_newline() {
    let map: Map = "####/#rg#/####".parse().unwrap();
    assert_eq!("####\n#rg#\n####\n".parse().as_ref(), Ok(&map));
    assert_eq!("\u{feff}  ####\r\n  #rg#\r\n  ####\r\n\r\n".parse().as_ref(), Ok(&map));
}

#[test]
fn without_goal_marks_every_free_cell_is_a_goal() {
    assert_eq!(goal_count("#####/#.r.#/#####".parse().unwrap()), 3);
}

#[test]
fn a_longer_way_gets_more_time() {
    let corridor =
        |cells: usize| format!("{0}/#{1}#/{0}", "#".repeat(cells + 2), ".".repeat(cells));
    let limits = [3, 21].map(|cells| corridor(cells).parse::<Map>().unwrap().step_limit());
    assert_eq!(limits, [300, 800]);
}

#[test]
fn a_bad_map_is_refused_with_the_place() {
    let too_wide = ["#".repeat(41), "#".repeat(41), "#".repeat(41)].join("/");
    let cases = [
        ("", MapError::Size { height: 0, width: 0 }),
        ("maze.txt", MapError::Size { height: 1, width: 8 }),
        (&too_wide, MapError::Size { height: 3, width: 41 }),
        ("####/#r#/####", MapError::Ragged { row: 2, cells: 3, width: 4 }),
        ("####/#ré#/####", MapError::Symbol { row: 2, column: 3, symbol: 'é' }),
        ("####/#rg./####", MapError::OpenBorder { row: 2, column: 4 }),
        ("####/##g#/####", MapError::NoStart),
        ("###/###/###", MapError::NoStart),
        ("#####/#r#g#/#####", MapError::Unreachable { row: 2, column: 4 }),
        ("######/#rg#r#/######", MapError::Unreachable { row: 2, column: 3 }),
    ];
    for (text, error) in cases {
        assert_eq!(text.parse::<Map>(), Err(error), "{text}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_text_makes_the_parser_panic(
        symbols in prop::collection::vec(prop::sample::select(&['#', '#', '#', '#', '.', 'r', 'g', 'é']), 0..30),
        width in 1..6_usize,
    ) {
        let rows: Vec<String> = symbols.chunks(width).map(String::from_iter).collect();
        let _ = rows.join("/").parse::<Map>();
    }
}
