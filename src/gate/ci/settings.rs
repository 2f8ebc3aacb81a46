//! Compares the settings of a dataset on the branch with those at the base.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Component, Path, PathBuf};

use itertools::Itertools;
use serde::Serialize;
use tempfile::TempDir;
use toml::{Table, Value};

use crate::base::support::disk::{self, in_temp, real_path};
use crate::base::support::error::{At, Result};
use crate::base::support::sides::Sides;
use crate::base::support::text::{lossy, shorten};
use crate::examine::verify::VerifySettings;
use crate::gate::baseline::{Dataset, Project, Revisions, Rotate};
use crate::read::archive::{is_url, name_to_store};
use crate::snapshot::map_style::SpriteFile;
use crate::snapshot::store::Source;

/// The files of settings in a dataset's folder.
const FILES: [&str; 4] = [Dataset::CONFIG, "policy.toml", VerifySettings::FILE_NAME, "drift.toml"];
/// These keys name a schema's file: the first in `verify.toml`, and the second in another schema.
const SCHEMA_KEYS: [&str; 2] = ["schema", "extends"];
/// If a list is longer than this, only the members that differ are shown.
const MAX_MEMBERS_SHOWN: usize = 6;
const MAX_VALUE_LENGTH: usize = 160;

/// The texts of files of settings, by their paths from the top of the repository.
type Texts = BTreeMap<PathBuf, String>;

/// One setting that the branch adds, removes or edits. For a long list, this is one member of the list.
#[derive(Clone, Serialize)]
pub(crate) struct SettingChange {
    /// The path of the file, from the top of the repository.
    pub file: String,
    /// The name of the setting, with the names of its tables before it, joined by dots.
    pub setting: String,
    pub old: Option<Value>,
    pub new: Option<Value>,
    /// Whether the new value in the file has something that looks like a secret, which `new` leaves out.
    #[serde(skip)]
    hides_secret: bool,
}

impl fmt::Display for SettingChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = |value: &Value| shorten(&value.to_string(), MAX_VALUE_LENGTH);
        write!(f, "{}: {}", self.file, self.setting)?;
        if self.hides_secret {
            write!(f, ", which seems to contain a secret that is not shown here")?;
        }
        match (&self.old, &self.new) {
            (Some(old), Some(new)) => write!(f, ": {} -> {}", shown(old), shown(new)),
            (Some(old), None) => write!(f, ": removed {}", shown(old)),
            (None, Some(new)) => write!(f, ": added {}", shown(new)),
            (None, None) => Ok(()),
        }
    }
}

/// Collects the changes in one file.
struct FileChanges {
    file: String,
    changes: Vec<SettingChange>,
}

impl FileChanges {
    fn add(&mut self, setting: &str, old: Option<&Value>, new: Option<&Value>) {
        let file = self.file.clone();
        let hides_secret = new.is_some_and(|value| without_secrets(value) != *value);
        let [old, new] = [old, new].map(|value| value.map(without_secrets));
        self.changes.push(SettingChange { file, setting: setting.to_owned(), old, new, hides_secret });
    }

    /// Records the differences between two values. Tables are compared key by key, and long lists member by member.
    fn compare(&mut self, setting: &str, values: Sides<Option<&Value>>) {
        let tables = values.map(|value| value.and_then(Value::as_table));
        let lists = values.map(|value| value.and_then(Value::as_array).map_or(&[][..], Vec::as_slice));
        let are_all_tables = values.into_iter().flatten().all(Value::is_table);
        let are_all_lists = values.into_iter().flatten().all(Value::is_array);
        if are_all_tables && tables.into_iter().flatten().any(|table| !table.is_empty()) {
            for key in tables.into_iter().flatten().flat_map(Table::keys).sorted().dedup() {
                let name = if setting.is_empty() { key.clone() } else { format!("{setting}.{key}") };
                self.compare(&name, tables.map(|table| table?.get(key)));
            }
        } else if are_all_lists && lists.into_iter().any(is_long) {
            for removed in lists.old.iter().filter(|member| !lists.new.contains(member)) {
                self.add(setting, Some(removed), None);
            }
            for added in lists.new.iter().filter(|member| !lists.old.contains(member)) {
                self.add(setting, None, Some(added));
            }
        } else if !values.are_equal() {
            self.add(setting, values.old, values.new);
        }
    }
}

/// Whether a list is too long to be shown whole. A list of tables always is.
fn is_long(list: &[Value]) -> bool {
    list.len() > MAX_MEMBERS_SHOWN || list.iter().any(Value::is_table)
}

/// Removes the secrets from a URL. A key may have been committed by mistake, and the report must not spread it further.
fn without_secrets(value: &Value) -> Value {
    match value {
        Value::String(text) if is_url(Path::new(text)) => Value::String(name_to_store(Path::new(text))),
        other => other.clone(),
    }
}

/// Parses a file of settings. One that is missing or is not TOML counts as empty, and the gate that reads it reports
/// it.
fn parsed(text: Option<&String>) -> Table {
    text.and_then(|text| toml::from_str(text).ok()).unwrap_or_default()
}

/// Returns the path without `.` and `..`, or `None` if it leads out of the folder that it starts in.
fn normalized(path: &Path) -> Option<PathBuf> {
    let mut inside = PathBuf::new();
    for component in path.components() {
        match component {
            Component::Normal(name) => inside.push(name),
            Component::CurDir => {}
            Component::ParentDir if inside.pop() => {}
            Component::ParentDir | Component::RootDir | Component::Prefix(_) => return None,
        }
    }
    Some(inside)
}

/// Reads the settings in a dataset's folder, and the schemas that they name.
fn read_texts(folder: &Path, read: impl Fn(&Path) -> Result<Option<Vec<u8>>>) -> Result<Texts> {
    let mut texts = Texts::new();
    let mut unread = FILES.map(|name| folder.join(name)).to_vec();
    while let Some(path) = unread.pop() {
        let Some(bytes) = read(&path)? else { continue };
        let text = lossy(&bytes);
        let table = parsed(Some(&text));
        let schemas = SCHEMA_KEYS.iter().filter_map(|key| table.get(*key)?.as_str());
        let schemas = schemas.filter_map(|schema| normalized(&path.parent()?.join(schema))).collect_vec();
        texts.insert(path, text);
        unread.extend(schemas.into_iter().filter(|schema| !texts.contains_key(schema)));
    }
    Ok(texts)
}

/// Reads files by their paths from the top of the repository, from the working tree or from the base's commit.
struct RepositoryFiles<'a> {
    top: &'a Path,
    at_base: Source,
    /// The dataset's folder.
    folder: PathBuf,
}

impl RepositoryFiles<'_> {
    fn read_from_disk(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        disk::read_optional(&self.top.join(path))
    }

    fn read_from_base(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        // Git stores a link as its target's name, so the link is followed here.
        let target = real_path(&self.top.join(path));
        let Ok(inside) = target.strip_prefix(self.top) else { return self.read_from_disk(path) };
        self.at_base.read(&slashed(inside))
    }

    /// Whether a path is one of the dataset's [`FILES`]. Any other file of settings is a schema.
    fn is_dataset_file(&self, path: &Path) -> bool {
        FILES.iter().any(|name| self.folder.join(name) == path)
    }

    /// Reads the settings of the base and of the working tree.
    fn settings(&self) -> Result<Sides<Texts>> {
        // A schema that the base names and git lacks is a generated file, so it is read from the working tree.
        let old = read_texts(&self.folder, |path| match self.read_from_base(path)? {
            None if !self.is_dataset_file(path) => self.read_from_disk(path),
            found => Ok(found),
        })?;
        let new = read_texts(&self.folder, |path| self.read_from_disk(path))?;
        Ok(Sides { old, new })
    }

    fn affects_verify(&self, change: &SettingChange) -> bool {
        let file = Path::new(&change.file);
        !self.is_dataset_file(file)
            || file.ends_with(VerifySettings::FILE_NAME)
            || change.setting.split('.').next() == Some("sprite")
    }
}

fn write_to_temporary_folder(texts: &Texts) -> Result<TempDir> {
    let scratch = in_temp(tempfile::tempdir())?;
    for (path, text) in texts {
        let copy = scratch.path().join(path);
        in_temp(std::fs::create_dir_all(copy.parent().unwrap_or(&copy)))?;
        std::fs::write(&copy, text).at(&copy)?;
    }
    Ok(scratch)
}

/// The settings of a dataset at the base.
pub(super) struct BaseSettings {
    /// A dataset in a temporary folder, which has these settings and no baseline.
    pub dataset: Dataset,
    /// Whether the base has `rotate = "after-merge"`.
    pub rotates_after_merge: bool,
    /// Whether the base names a map style.
    pub names_style: bool,
    /// The base's map style, if git has it and it is valid JSON.
    pub style: Option<serde_json::Value>,
    /// The sprites that the base names. Sprites are built, so these are the files of the working tree.
    pub sprites: Vec<SpriteFile>,
    pub changes: Vec<SettingChange>,
    /// Whether `verify.toml`, a schema or the `sprite` of `dataset.toml` differs.
    pub differ_for_verify: bool,
    _folder: TempDir,
}

impl BaseSettings {
    /// Reads the settings at `commit`, and compares them with those of the working tree.
    ///
    /// The base's files are copied to a temporary project, so that the usual code can read them as a dataset.
    pub fn read(dataset: &Dataset, commit: &str) -> Result<Self> {
        let prefix = PathBuf::from(dataset.project.git().prefix()?);
        let root = real_path(&dataset.project.path(""));
        let top = root.ancestors().nth(prefix.components().count()).unwrap_or(&root);
        let at_base = Revisions::new(&Project::locate(Some(top))?)?.commit(commit.to_owned(), "the base");
        let files = RepositoryFiles { top, at_base, folder: prefix.join("corpus").join(&dataset.name) };
        let texts = files.settings()?;

        let scratch = write_to_temporary_folder(&texts.old)?;
        let base_dataset = Project::locate(Some(&scratch.path().join(&prefix)))?.dataset(&dataset.name)?;
        let config = base_dataset.config().ok();
        let rotates_after_merge = config.as_ref().is_some_and(|config| config.rotate == Rotate::AfterMerge);
        let named_style = config.and_then(|config| config.map_style);
        let style_path = match &named_style {
            Some(path) => path.strip_prefix(scratch.path()).ok().and_then(normalized),
            None => Some(files.folder.join(Dataset::MAP_STYLE)),
        };
        let style_text = match &style_path {
            Some(path) => files.read_from_base(path)?.as_deref().map(lossy),
            None => None,
        };
        let changes = changes(texts.as_ref());
        let mut sprites = base_dataset.sprites();
        // The sprites' paths lead into the temporary project, so they are redirected to the working tree.
        for sprite in &mut sprites {
            sprite.path = top.join(sprite.path.strip_prefix(scratch.path()).unwrap_or(&sprite.path));
        }
        Ok(Self {
            rotates_after_merge,
            names_style: named_style.is_some() || style_text.is_some(),
            style: style_text.and_then(|text| serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()),
            differ_for_verify: changes.iter().any(|change| files.affects_verify(change)),
            sprites,
            changes,
            dataset: base_dataset,
            _folder: scratch,
        })
    }
}

/// Writes a path with `/` on every system, as git does.
fn slashed(path: &Path) -> String {
    path.iter().map(|name| name.to_string_lossy()).join("/")
}

fn changes(texts: Sides<&Texts>) -> Vec<SettingChange> {
    let mut changes = Vec::new();
    for path in texts.old.keys().merge(texts.new.keys()).dedup() {
        let tables = texts.map(|side| Value::Table(parsed(side.get(path))));
        let mut in_file = FileChanges { file: slashed(path), changes: Vec::new() };
        in_file.compare("", tables.as_ref().map(Some));
        changes.extend(in_file.changes);
    }
    changes
}
