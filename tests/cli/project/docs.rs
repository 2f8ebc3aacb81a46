//! Keeps the reference documents true.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use itertools::Itertools;

use crate::kit::*;

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn read(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn files_under(folder: &str, extension: &str) -> Vec<PathBuf> {
    let paths = walkdir::WalkDir::new(in_project(folder)).into_iter().map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.extension().is_some_and(|own| own == extension)).collect()
}

fn document(name: &str) -> String {
    read(&in_project("docs/reference").join(name))
}

fn assert_is_generated(name: &str, expected: &str) {
    if std::env::var_os("TILEGATE_UPDATE_DOCS").is_none() {
        assert!(document(name) == expected, "{name} is out of date: run this test with TILEGATE_UPDATE_DOCS=1");
    } else if document(name) != expected {
        // Other tests are reading it, so it must never be seen half-written.
        let path = in_project("docs/reference").join(name);
        let draft = path.with_extension("draft");
        std::fs::write(&draft, expected).unwrap();
        std::fs::rename(draft, path).unwrap();
    }
}

/// A line for each flag, from the long help, which takes several.
fn compact(help: &str) -> String {
    let mut out = String::new();
    for line in help.lines().filter(|line| !line.trim().is_empty()) {
        out += match line.len() - line.trim_start().len() {
            0 => "\n\n",
            10.. => "  ",
            _ => "\n  ",
        };
        out += line.trim();
    }
    out.trim().to_owned()
}

/// The names at the start of the indented lines.
fn listed_commands(list: &str) -> Vec<&str> {
    let names = list.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    names.filter(|name| !["", "help"].contains(name)).collect()
}

/// One command's `--help`.
struct Help {
    command: String,
    /// What it does, and its usage.
    opening: String,
    /// Each argument and flag, with its help.
    flags: Vec<String>,
    examples: String,
}

/// The help of a command, and of all below it.
fn helps(repo: &Repo, command: &str) -> Vec<Help> {
    let text = repo.run(&format!("{command} --help")).exits(0).says("Example:\n  tilegate").says("Exit codes:").out;
    let text = compact(&text);
    let parts: Vec<&str> = text.split("\n\n").collect();
    let part = |heading: &str| parts.iter().find_map(|part| part.strip_prefix(heading));
    let is_flag = |line: &&str| line.starts_with(['-', '<', '[']) && !line.starts_with("-h, --help");
    let lines = text.lines().map(str::trim_start);
    let own = Help {
        command: command.to_owned(),
        opening: format!("{}\n\nUsage: {}", parts[0], part("Usage: ").unwrap()),
        flags: lines.filter(is_flag).map(tidy_flag).collect(),
        examples: part("Example:\n").unwrap().to_owned(),
    };
    let below = listed_commands(part("Commands:\n").unwrap_or_default());
    [own].into_iter().chain(below.iter().flat_map(|name| helps(repo, &format!("{command} {name}")))).collect()
}

/// Two spaces after the flag, one between the words of its help, and a line for each value that is described.
fn tidy_flag(line: &str) -> String {
    let (flag, help) = line.split_once("  ").unwrap_or((line, ""));
    let values = help.split("  - ").map(|text| text.split_whitespace().join(" "));
    format!("{flag}  {}", values.format("\n      "))
}

fn flag_name(flag: &str) -> &str {
    flag.split(' ').find(|word| !word.ends_with(',')).unwrap()
}

/// The flags that several commands describe alike, each with the name that refers to it: `--zoom`, then `--zoom(2)`.
fn shared_flags(helps: &[Help]) -> BTreeMap<&str, String> {
    let mut meanings: BTreeMap<&str, usize> = BTreeMap::new();
    let mut shared = BTreeMap::new();
    for flag in helps.iter().flat_map(|help| &help.flags).duplicates() {
        let name = flag_name(flag);
        let number = *meanings.entry(name).and_modify(|count| *count += 1).or_insert(1);
        shared.insert(flag.as_str(), if number == 1 { name.to_owned() } else { format!("{name}({number})") });
    }
    shared
}

fn command_reference(helps: &[Help]) -> String {
    let shared = shared_flags(helps);
    let is_global = |flag: &str| helps.iter().all(|help| help.flags.iter().any(|own| own == flag));
    let mut text = String::new();
    for Help { command, opening, flags, examples } in helps {
        text += &format!("\n## tilegate {command}\n\n```text\n{opening}\n");
        let mut names = Vec::new();
        for flag in flags.iter().filter(|flag| !is_global(flag)) {
            match shared.get(flag.as_str()) {
                Some(name) => names.push(name.as_str()),
                None => text += &format!("  {flag}\n"),
            }
        }
        if !names.is_empty() {
            text += &format!("\nShared: {}\n", names.join(" "));
        }
        text += &format!("\nExample:\n{examples}\n```\n");
    }
    text += "\n## Shared flags\n";
    for (heading, wants_global) in [("Of every command", true), ("Of the commands that name them", false)] {
        let flags = shared.iter().filter(|(flag, _)| is_global(flag) == wants_global);
        let lines = flags.sorted_by_key(|(_, name)| *name).map(|(flag, name)| flag.replacen(flag_name(flag), name, 1));
        text += &format!("\n{heading}:\n\n```text\n{}\n```\n", lines.format("\n"));
    }
    text
}

#[test]
fn the_command_reference_is_the_help() {
    let repo = Repo::without_git();
    let front_page = repo.run("--help").exits(0).out;
    let helps: Vec<Help> = listed_commands(&front_page).iter().flat_map(|name| helps(&repo, name)).collect();
    let text = document("commands.md");
    let introduction = text.split("\n## tilegate\n").next().unwrap();
    let commands = command_reference(&helps);
    assert_is_generated("commands.md", &format!("{introduction}\n## tilegate\n\n```text\n{front_page}```\n{commands}"));
}

/// The paragraphs of the comment that opens a source file, each on one line.
fn opening_paragraphs(source: &str) -> Vec<String> {
    let lines: Vec<&str> = source.lines().map_while(|line| line.strip_prefix("//!")).map(str::trim).collect();
    lines.split(|line| line.is_empty()).map(|paragraph| paragraph.join(" ")).collect()
}

/// A rule's paragraphs are "`NAME`: what it finds.", and then one that starts with each of the `labels`.
fn rule_cells(paragraphs: &[String], name: &str, labels: &[&str]) -> Vec<String> {
    let first = format!("`{name}`");
    let start = paragraphs.iter().position(|paragraph| paragraph.starts_with(&format!("{first}: ")));
    let own = &paragraphs[start.unwrap_or_else(|| panic!("no file opens with a paragraph on {first}"))..];
    let cell = |(index, label): (usize, &&str)| {
        let text = own.get(index).and_then(|paragraph| paragraph.strip_prefix(&format!("{label}: ")));
        text.unwrap_or_else(|| panic!("{first} lacks its paragraph \"{label}: \"")).trim_end_matches('.').to_owned()
    };
    [first.as_str()].iter().chain(labels).enumerate().map(cell).collect()
}

/// The rules that `COMMAND --allow` takes, in the order of reports.
fn rule_names(command: &str) -> Vec<String> {
    let help = helps(&Repo::without_git(), command).remove(0);
    let allow = help.flags.iter().find(|line| flag_name(line) == "--allow").unwrap();
    let (_, names) = allow.split_once("[possible values: ").unwrap();
    names.trim_end_matches(']').split(", ").map(str::to_owned).collect()
}

/// `row` is given a rule's name, and the opening paragraphs of all the files in the folder.
fn assert_rule_table(command: &str, folder: &str, columns: &[&str], row: impl Fn(&str, &[String]) -> Vec<String>) {
    let files = files_under(folder, "rs");
    let paragraphs: Vec<String> = files.iter().flat_map(|path| opening_paragraphs(&read(path))).collect();
    let mut table = format!("| Rule | {} |\n|---|{}", columns.join(" | "), "---|".repeat(columns.len()));
    for name in rule_names(command) {
        table += &format!("\n| `{name}` | {} |", row(&name, &paragraphs).join(" | "));
    }
    let page = format!("{command}.md");
    let text = document(&page);
    let old_table = text.split("\n\n").find(|paragraph| paragraph.starts_with("| Rule |")).unwrap();
    assert_is_generated(&page, &text.replace(old_table, &table));
}

#[test]
fn the_rules_of_verify_are_as_their_files_describe_them() {
    let rule_table = read(&in_project("src/examine/verify/rule.rs"));
    assert_rule_table(
        "verify",
        "src/examine/verify/rules",
        &["Level", "Fires on", "Why it matters"],
        |name, paragraphs| {
            let (_, after_name) = rule_table.split_once(&format!("\"{name}\", ")).unwrap();
            let (severity, _) = after_name.split_once(',').unwrap();
            [vec![severity.to_lowercase()], rule_cells(paragraphs, name, &["Why it matters"])].concat()
        },
    );
}

#[test]
fn the_rules_of_drift_are_as_their_files_describe_them() {
    assert_rule_table(
        "drift",
        "src/compare/drift",
        &["Fires when", "Minimum", "Why it matters"],
        |name, paragraphs| rule_cells(paragraphs, name, &["Minimum", "Why it matters"]),
    );
}

fn outside_code_blocks(markdown: &str) -> String {
    markdown.split("```").step_by(2).collect()
}

/// As GitHub derives them from the headings.
fn anchors(markdown: &str) -> Vec<String> {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.chars().filter(|letter| letter.is_alphanumeric() || "-_".contains(*letter)).collect()
    };
    outside_code_blocks(markdown).lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

/// The relative links and images of a page that lead to no file, or to no heading in it.
fn broken_links(page: &Path) -> Vec<String> {
    let resolves = |link: &str| {
        let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
        let target = if file.is_empty() { page.to_owned() } else { page.with_file_name(file) };
        target.exists() && (anchor.is_empty() || anchors(&read(&target)).iter().any(|own| own == anchor))
    };
    let text = outside_code_blocks(&read(page));
    let starts = text.split("](").skip(1).chain(text.split(" src=\"").skip(1));
    let links = starts.filter_map(|rest| rest.split([')', '"']).next());
    links.filter(|link| !link.contains("://") && !resolves(link)).map(str::to_owned).collect()
}

#[test]
fn every_relative_link_and_anchor_resolves() {
    let pages = files_under("docs", "md").into_iter().chain(["README.md", "CHANGELOG.md"].map(in_project));
    let broken = pages.map(|page| (broken_links(&page), page)).filter(|(links, _)| !links.is_empty());
    assert_eq!(broken.collect::<Vec<_>>(), []);
}

#[test]
fn a_link_to_a_missing_file_or_heading_is_found() {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("a.md");
    let text = "# The `--all` flag\n```sh\n# comment\n```\n\
                [a](#the---all-flag) [b](a.md) [c](https://example.org) [d](b.md) [e](a.md#comment) <img src=\"c.svg\">";
    std::fs::write(&page, text).unwrap();
    assert_eq!(broken_links(&page), ["b.md", "a.md#comment", "c.svg"]);
}

#[test]
fn the_front_page_fits_a_screen_and_the_short_help_leaves_out_rare_flags() {
    let repo = Repo::without_git();
    let front_page = repo.run("--help").exits(0).out;
    assert!(front_page.lines().count() <= 35 && front_page.lines().all(|line| line.len() <= 80), "{front_page}");
    repo.run("check -h").says("--expect ").says("--help").omits("--variant").omits("--threads");
    repo.run("check --help").says("--variant").says("--threads");
    repo.write("style.toml", "").run("render a.pmtiles 0/0/0 --map-style style.toml").exits(2).says("`render --style`");
}

fn keys(value: &Json, found: &mut BTreeSet<String>) {
    // These hold the archive's or the user's own keys.
    let is_open = |key: &str, value: &Json| ["contract", "metadata", "types"].contains(&key) && value.is_object();
    for (key, value) in value.as_object().into_iter().flatten() {
        found.insert(key.clone());
        if !is_open(key, value) {
            keys(value, found);
        }
    }
    value.as_array().into_iter().flatten().for_each(|item| keys(item, found));
}

/// Real reports, which between them have every field. A field that none has yet needs a line here.
static JSON_REPORTS: LazyLock<Vec<Json>> = LazyLock::new(|| {
    let repo = Repo::blessed(&Set::small());
    repo.write("corpus/a/drift.toml", "[budget]\nmin_features = 0");
    let dots = json!({"id": "dots", "type": "circle", "source": "s", "source-layer": "land", "filter": ["has", "x"]});
    let sea = json!({"id": "sea", "type": "fill", "source": "s", "source-layer": "ocean"});
    let style = json!({"version": 8, "sources": {"s": {"type": "vector"}}, "layers": [dots, sea]});
    repo.write("style.json", style.to_string());
    let sea_only = tile([layer("ocean", [polygon(&[square(0, 0, 4096)])])]);
    repo.archive("no-sea", &Set::small().run("3/0/0", 16, numbered(1)).put("3/4/2", numbered(1)));
    repo.archive("no-land", &Set::small().put("3/4/2", sea_only));
    repo.archive("large", &Set::small().put("3/7/7", land([raw(1, &vec![9; 2_000_002])])));
    let changed = [polygon(&[square(1100, 1100, 401)]).id(1).with("kind", "wood"), polygon(&[hole(0, 0, 9)])];
    repo.archive(
        "b",
        &Set::small().put("3/4/2", land(changed)).put("0/0/0", land([points(&[[10, 10]]).with("n", V::Int(0))])),
    );
    let heights = |unit: i64| {
        Set::small().put("3/4/2", land((0..30).map(|n| points(&[[n, 1]]).with("height", V::Int(unit * i64::from(n))))))
    };
    repo.archive("metres", &heights(1)).archive("feet", &heights(3));
    let lines = [
        "init a.pmtiles",
        "pin 3/4/2",
        "check a.pmtiles",
        "render-manifest a.pmtiles",
        "check b.pmtiles",
        "check b.pmtiles --expect land --against a.pmtiles",
        "check b.pmtiles --zoom 3",
        "check a.pmtiles --set k=v",
        "check no-sea.pmtiles --map-style style.json",
        "check large.pmtiles --against a.pmtiles",
        "drift b.pmtiles",
        "drift no-land.pmtiles",
        "drift no-sea.pmtiles --map-style style.json",
        "bless --rotate no-sea.pmtiles --if-no-drift",
        "upgrade a.pmtiles",
        "bless --rotate b.pmtiles --mode buckets --bucket-zoom 1",
        "diff HEAD",
        "log",
        "store gc",
        "digest a.pmtiles",
        "regress b.pmtiles --against a.pmtiles",
        "verify b.pmtiles --geometry-stats",
        "inspect a.pmtiles --map-style style.json",
        "inspect a.pmtiles --draft-schema",
        "inspect a.pmtiles --sizes",
        "inspect a.pmtiles 3/4/2",
        "inspect a.pmtiles 3/4/2 --layer land --feature 0",
        "render a.pmtiles 3/4/2",
        "rings a.pmtiles",
        "calibrate a.pmtiles",
        "zoom-overlay a.pmtiles 1/1/0 --detail-zoom 3",
        "mutate a.pmtiles -o c.pmtiles --op regzip",
        "completions zsh",
    ];
    let mut reports: Vec<Json> = lines.iter().map(|line| repo.json(line)).collect();
    repo.commit("buckets").run("bless --rotate metres.pmtiles").exits(0);
    reports.push(repo.json("bless --rotate metres.pmtiles --gc"));
    reports.push(repo.json("check feet.pmtiles"));
    repo.run("bless --rotate a.pmtiles --map-style style.json").exits(0);
    reports.extend(["check", "drift"].map(|command| repo.json(&format!("{command} no-sea.pmtiles"))));
    repo.write("corpus/a/drift.toml", "[budget]\nmin_features = 1");
    reports
        .extend(["no-sea", "nothing"].map(|stem| repo.json(&format!("ci {stem}.pmtiles --base HEAD --gates drift"))));
    repo.git("stash").exits(0);
    repo.write("corpus/.gitignore", "drift.toml").git("rm -q --cached corpus/a/drift.toml").exits(0);
    reports.push(repo.json("store gc"));
    repo.write("corpus/a/verify.toml", "[[landmark]]\nname = 'No sea'\nlayer = 'ocean'\nabsent = true");
    reports.push(repo.json("verify a.pmtiles"));
    let contract =
        repo.read("corpus/a/roots").lines().find_map(|line| line.strip_prefix("contract ").map(str::to_owned));
    let object = format!("store/a/{}.contract", contract.unwrap());
    reports.push(repo.json(&format!("store cat {}", &object[8..20])));
    reports.push(repo.remove(&object).json("store gc"));
    reports
});

#[test]
fn every_json_field_is_documented() {
    let mut found = BTreeSet::new();
    JSON_REPORTS.iter().for_each(|report| keys(report, &mut found));
    let text = ["json.md", "verify.md", "drift.md"].map(document).concat();
    assert_eq!(found.iter().filter(|key| !text.contains(&format!("`{key}`"))).collect::<Vec<_>>(), [""; 0]);
    insta::assert_snapshot!("json_fields", found.into_iter().collect::<Vec<_>>().join("\n"));
}

/// Words of `json.md` that are values and not fields, and that no report above happens to hold.
const RARE_VALUES: &[&str] =
    &["allowed", "baseline", "compatible", "could_not_run", "findings", "not_run", "pass", "tiles", "warning"];

/// The words in backticks that could name a field.
fn quoted(text: &str) -> Vec<&str> {
    let is_word = |word: &&str| word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    text.split('`').skip(1).step_by(2).filter(is_word).collect()
}

/// Whether the word is a key or a string, at any depth.
fn holds(value: &Json, word: &str) -> bool {
    match value {
        Json::Object(fields) => fields.iter().any(|(key, value)| key == word || holds(value, word)),
        Json::Array(items) => items.iter().any(|item| holds(item, word)),
        _ => value == word,
    }
}

fn reports_of(command: &str) -> Vec<&'static Json> {
    JSON_REPORTS.iter().filter(|report| report["command"] == command).collect()
}

/// The reports that a section is about, in sets of which each must have the section's fields.
fn reports_under(heading: &str) -> Vec<Vec<&'static Json>> {
    match heading {
        "JSON" | "Every command" | "The others" => vec![JSON_REPORTS.iter().collect()],
        "Comparisons" => {
            let of_bless = reports_of("bless").into_iter().filter_map(|report| report["comparisons"].get(0));
            vec![reports_of("check"), reports_of("diff"), of_bless.collect()]
        }
        command => vec![reports_of(command)],
    }
}

/// The words of a text that none of the values holds. A command's name refers to its own fields.
fn lacking<'a>(text: &'a str, values: &[&Json]) -> Vec<&'a str> {
    let is_excused = |word: &str| RARE_VALUES.contains(&word) || !reports_of(word).is_empty();
    quoted(text)
        .into_iter()
        .filter(|word| !is_excused(word) && !values.iter().any(|value| holds(value, word)))
        .collect()
}

/// A row of a table of fields: those of its first cell are at the top of a report, and the rest are inside them.
fn lacking_in_fields<'a>(names: &'a str, text: &'a str, sets: &[Vec<&'static Json>]) -> Vec<&'a str> {
    let names = quoted(names);
    let all_have = |name: &str| sets.iter().all(|reports| reports.iter().any(|report| report.get(name).is_some()));
    let values = sets.iter().flatten().flat_map(|report| names.iter().filter_map(|name| report.get(name)));
    let inside = lacking(text, &values.collect::<Vec<_>>());
    names.iter().copied().filter(|name| !all_have(name)).chain(inside).collect()
}

/// A row of a table of commands. After `store gc`, the names are of other commands under `store`.
fn lacking_in_commands<'a>(names: &str, text: &'a str) -> Vec<&'a str> {
    let names = names.split('`').skip(1).step_by(2).collect::<Vec<_>>();
    let text = text.rsplit_once(" | ").map_or(text, |(_statuses, fields)| fields);
    match names[0] {
        // It reports only as a server, which `tests/oracle` starts.
        "review" => Vec::new(),
        first if first.contains(' ') => lacking(text, &reports_of(first)),
        _ => lacking(text, &names.into_iter().flat_map(reports_of).collect::<Vec<_>>()),
    }
}

/// Each field that a document promises and the reports lack, after its section's heading.
fn unkept_promises(document: &str) -> Vec<String> {
    let mut unkept = Vec::new();
    let mut heading = "";
    for paragraph in document.split("\n\n") {
        if paragraph.starts_with('#') {
            heading = paragraph.trim_start_matches(['#', ' ']);
            continue;
        }
        let sets = reports_under(heading);
        let rows = paragraph.lines().skip(2).filter_map(|row| row.strip_prefix("| ")?.split_once(" | "));
        let words = match paragraph.split(" | ").next().unwrap() {
            "| Field" => rows.flat_map(|(names, text)| lacking_in_fields(names, text, &sets)).collect(),
            "| Command" => rows.flat_map(|(names, text)| lacking_in_commands(names, text)).collect(),
            // The kinds of statements, which are values.
            "| About" => Vec::new(),
            "| In a dataset" => rows.flat_map(|(names, _)| lacking(names, &sets.concat())).collect(),
            _ => lacking(paragraph, &sets.concat()),
        };
        unkept.extend(words.into_iter().map(|word| format!("{heading}: {word}")));
    }
    unkept
}

#[test]
fn every_documented_json_field_is_in_its_own_commands_report() {
    let text = document("json.md");
    assert!(text.contains("\n| Field | Holds |\n"));
    assert_eq!(unkept_promises(&text), [""; 0], "add the field, a line to JSON_REPORTS, or a value to RARE_VALUES");
}

#[test]
fn a_field_of_another_command_or_of_another_place_keeps_no_promise() {
    let text = "## regress\n\n| Field | Holds |\n|---|---|\n| `pins`, `tol` | |\n| `hints` | `count` |\n\n\
                ## The others\n\n| Command | Fields |\n|---|---|\n| `pin` | `file`, `root` |";
    assert_eq!(unkept_promises(text), ["regress: pins", "regress: count", "The others: root"]);
}
