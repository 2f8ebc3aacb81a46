//! Tests which lines of a message are trailers, examples and mistakes.

use super::*;

fn read(text: &str) -> Trailers {
    let message = CommitMessage { id: "a".repeat(40), parents: Vec::new(), text: text.to_owned() };
    let mut trailers = Trailers::default();
    squash::parts(&message).iter().for_each(|part| trailers.read(part));
    trailers
}

#[test]
fn trailers_count_where_git_reads_them_and_where_a_squash_leaves_them() {
    let listed = format!("commit {}\nAuthor: A <a@example.invalid>\nDate:   today\n", "b".repeat(40));
    for text in [
        "Title\n\nTilegate-Expect: roads",
        "Title\r\n\r\nBody.\r\n\r\ntilegate-expect : roads \r\nReviewed-by: A\r\n",
        "Title\n\nTilegate-Expect:\n  roads",
        "Title\n\nSome words\nTilegate-Expect: roads\nSigned-off-by: A",
        "Title\n\nTilegate-Expect: roads\n(cherry picked from commit abcdef)",
        "Title\n\nTilegate-Expect: roads\n# Conflicts:\n",
        "Title\n\n```\nunclosed\n\nTilegate-Expect: roads",
        "One\n\nTilegate-Expect: roads\n\nTwo\n\nA second body.",
        "Title (#1)\n\n* One\n\nTilegate-Expect: roads\n\n* Two\n\n---------\n\nCo-authored-by: A",
        &format!("Squashed commit of the following:\n\n{listed}\n    One\n    \n    Tilegate-Expect: roads\n"),
        &format!("Squashed commit of the following:\n\n{listed}\n    One\n\nTilegate-Expect: roads\n"),
    ] {
        assert_eq!(read(text), Trailers { scopes: vec!["roads".into()], ..Trailers::default() }, "{text}");
    }
}

#[test]
fn an_example_allows_nothing_and_is_no_mistake() {
    let listed = format!("commit {}\nAuthor: A <a@example.invalid>\n", "b".repeat(40));
    for text in [
        "Title\n\nWrite this:\n\n    Tilegate-Expect: *",
        "Title\n\nExample:\n  Tilegate-Expect: *",
        "Title\n\n\tTilegate-Allow: style-broken",
        "Title\n\n> Tilegate-Expect: *",
        "Title\n\n```text\n\nTilegate-Expect: *\n\n```",
        &format!("Squashed commit of the following:\n\n{listed}\n    One\n\n        Tilegate-Expect: *\n"),
    ] {
        let trailers = read(text);
        assert_eq!((trailers.lines().len(), trailers.mistakes.len(), trailers.examples.len()), (0, 0, 1), "{text}");
    }
}

#[test]
fn a_line_that_is_nearly_a_trailer_is_refused() {
    let lines = [
        "Tilegate-Expected: roads",
        "Tilegate-Expects: roads",
        "Tilegate-Expectation: roads",
        "Tilegate-Except: roads",
        "Tilgate-Expect: roads",
        "Tilegate Expect: roads",
        "Tilegate_Expect: roads",
        "Tilegate-Expect roads",
        "Tilegate-Expect roads:more",
        "Tilegate-Expect roads.class=track:more@12",
        "Tilegate-Expect roads, water and parks",
        "Tilegate Expect roads",
        "Tilegate-Expect=roads",
        "Tilegate-Expect：roads",
        "Tilegate-Expect:",
        "Tilegate-Expect",
        "* Tilegate-Expect: roads",
        "- Tilegate-Expect: roads",
        "**Tilegate-Expect:** roads",
        "Tilegate-Allowed: style-broken",
        "Tilegate-Allow: style-borken",
        "Fixes the roads\nTilegate-Expect: roads",
    ];
    let titles = ["Tilegate-Expect: roads", "Title\nTilegate-Expect: roads"].map(str::to_owned);
    for text in lines.map(|line| format!("Title\n\n{line}\n")).iter().chain(&titles) {
        assert!(read(text).refuse_mistakes().is_err(), "{text}");
    }
}

#[test]
fn prose_about_tilegate_is_neither_a_trailer_nor_a_mistake() {
    for text in [
        "tilegate: rotate the baseline",
        "tilegate-action: use the newest version",
        "Tilegate-Expect trailers are now in the guide",
        "Tilegate expects more",
        "Title\n\nTilegate expects a baseline here.",
        "Title\n\nThe guide now explains what the\nTilegate-Expect trailer is good for.",
        "Title\n\nAdd a line such as Tilegate-Expect: roads to the message.",
    ] {
        assert_eq!(read(text), Trailers::default(), "{text}");
    }
}
