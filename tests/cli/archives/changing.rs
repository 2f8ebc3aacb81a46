//! An archive that is written to during a run gives no verdict.

use std::fs::File;
use std::process::Stdio;

use crate::kit::*;

/// Runs `bless`, and calls `change` once the archive is open. Its `--input` is a pipe, which holds it up until then.
fn bless_during(repo: &Repo, archive: &str, change: impl FnOnce()) -> Run {
    repo.shell("mkfifo pipe").exits(0);
    let mut command = repo.command(BINARY, &format!("bless {archive} --dataset a --input pipe"));
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let pipe = File::options().write(true).open(repo.path("pipe")).unwrap();
    change();
    drop(pipe);
    child.wait_with_output().unwrap().into()
}

/// Two archives of one size and layout, so that a mix of them is a valid archive too.
fn twins(repo: &Repo) {
    for (name, number) in [("a", 1), ("b", 2)] {
        let set = Set { compression: PLAIN, ..Set::small() }.put("3/4/2", numbered(number));
        repo.archive(name, &set);
        set.mbtiles(repo, &format!("{name}.mbtiles"), "CREATE INDEX at ON tiles (zoom_level, tile_column, tile_row)");
    }
    repo.shell("touch -t 202001010000 a.* b.*").exits(0);
}

#[test]
fn an_archive_overwritten_in_place_gives_no_verdict_even_with_its_size_and_date_kept() {
    for extension in ["pmtiles", "mbtiles"] {
        for overwrite in ["cp b.$X a.$X", "cp -p b.$X a.$X", ": > a.$X"] {
            let repo = Repo::without_git();
            twins(&repo);
            let change = || drop(repo.shell(&format!("X={extension}; {overwrite}")).exits(0));
            let run = bless_during(&repo, &format!("a.{extension}"), change);
            run.exits(4).says(&format!("a.{extension}: the archive changed while it was being read"));
            assert!(!repo.path("corpus/a/roots").exists());
        }
    }
}

#[test]
fn a_pmtiles_file_replaced_by_a_rename_is_still_read_as_it_was_opened() {
    let repo = Repo::without_git();
    twins(&repo);
    let root = repo.root("a.pmtiles");
    bless_during(&repo, "a.pmtiles", || drop(repo.shell("mv b.pmtiles a.pmtiles").exits(0))).exits(0);
    assert!(repo.read("corpus/a/roots").contains(&root));
}
