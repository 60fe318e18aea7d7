//! Lists of games, as people save and mistype them.

use swarmboy_verify::{Game, Result};

fn read(list: &str) -> Result<Vec<(String, String, u32)>> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.gb"), swarmboy_roms::Builtin::Demo.rom().bytes()).unwrap();
    let games = Game::from_list(list, folder.path())?.into_iter();
    Ok(games.map(|game| (game.name, game.script.to_string(), game.start_frames)).collect())
}

#[test]
fn any_usual_form_gives_the_same_games() {
    for list in [
        "name\tpath\tscript\tstart_frames\nbee\ta.gb\t3:a:8\t20\n",
        "name\tpath\tscript\tstart_frames\rbee\t./a.gb\t3:a:8\t20\r",
        "\u{FEFF}\"Name\"\tPath\tScript\tStart Frames\t\r\n\t\t\r\n\"bee\"\t a.gb \t3:a:8\t20\t\t\r\n\r\n",
        "art\tname\tdemo\tpath\tscript\tstart_frames\n\"odd\tbee\t\ta.gb\t3:a:8\t20\ta note",
    ] {
        assert_eq!(read(list).unwrap(), [("bee".into(), "3:a:8".into(), 20)], "{list:?}");
    }
}

#[test]
fn only_a_spreadsheets_quotes_are_removed() {
    let games = read("name\tpath\tart\n\"Q\" bert\ta.gb\n\"\"\"Q\"\" bert\"\ta.gb").unwrap();
    assert_eq!([&games[0].0, &games[1].0], ["\"Q\" bert"; 2]);
}

#[test]
fn a_mistake_is_named_with_its_line() {
    for (list, expected) in [
        (
            "name\tpath\tscirpt\nbee\ta.gb\t3:a:8",
            "line 1 of the list has the column \"scirpt\", which looks like a misspelling of script",
        ),
        ("name\tpath\tframes\nbee\ta.gb\t3", "a misspelling of start_frames"),
        ("name\tpath\tsha\nbee\ta.gb\t00", "a misspelling of sha256"),
        ("name\tpath\tPath\nbee\ta.gb\tb.gb", "names the column path twice"),
        ("name\tpath\tstarting_frames\nbee\ta.gb\t3", "a misspelling of start_frames"),
        ("name\tpath\r\r\rbee", "line 4 of the list has no path"),
        ("name\tpath\n\"two\nlines\"\ta.gb", "a quoted cell cannot span lines"),
        ("name\tpath\n\"a\ttab\"\ta.gb", "line 2 of the list has a tab within a quoted cell"),
        ("name\tpath\tscript\nbee\ta.gb\t3:jump:8", "line 2 of the list has a wrong script"),
        ("name\tpath\nbee\t./../a.gb", "leads out of the folder"),
    ] {
        let error = read(list).unwrap_err();
        assert!(error.is_bad_input() && error.to_string().contains(expected), "{error}");
    }
}
