//! Imports point one way: between files, and between the layers that `src/lib.rs` lists.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use auto_continue::store;
use camino::Utf8Path;
use regex_lite::Regex;

/// The path of a module or an item, such as `["core", "ids"]`.
type Path = Vec<String>;

#[derive(Default)]
struct File {
    /// The names of the items that it defines.
    items: BTreeSet<String>,
    /// The name that each `use` gives, which is `*` for a glob, and the path that it stands for.
    imports: Vec<(String, Path)>,
    /// The same for each `pub use`.
    exports: Vec<(String, Path)>,
    /// Every path that it mentions, in a `use` or elsewhere.
    paths: Vec<Path>,
}

struct Crate(BTreeMap<Path, File>);

/// The words and marks of Rust source, without comments and literals.
fn tokens(source: &str) -> Vec<&str> {
    let pattern = r##"//.*|r#"(?s:.*?)"#|\br"[^"]*"|"(?:[^"\\]|\\(?s:.))*"|'(?:[^'\\]|\\[^']*|\\')'|(\w+|::|[{}*;,])|\S"##;
    let matches = Regex::new(pattern).unwrap();
    let token = |it: regex_lite::Captures| it.get(1).map_or("", |token| &source[token.range()]);
    matches.captures_iter(source).map(token).collect()
}

/// Reads a path or a tree of them from the start of `rest`. Returns each with the name that it gives.
fn read_tree(rest: &mut &[&str], mut path: Path) -> Vec<(String, Path)> {
    let mut found = Vec::new();
    loop {
        match **rest {
            ["{", ..] => {
                while matches!(rest.split_off_first(), Some(&("{" | ","))) {
                    if rest.first() != Some(&"}") {
                        found.extend(read_tree(rest, path.clone()));
                    }
                }
                return found;
            }
            [word, "::", ..] => {
                path.push(word.to_owned());
                *rest = &rest[2..];
            }
            [word, ..] => {
                path.extend((word != "self").then(|| word.to_owned()));
                let (name, length) = match **rest {
                    [_, "as", name, ..] => (name.to_owned(), 3),
                    _ => (path.last().cloned().unwrap_or_default(), 1),
                };
                *rest = &rest[length..];
                return vec![(name, path)];
            }
            [] => return found,
        }
    }
}

impl File {
    fn parse(source: &str) -> Self {
        let (tokens, mut file, mut depth) = (tokens(source), Self::default(), 0);
        let mut rest = tokens.as_slice();
        loop {
            match *rest {
                ["use", "", ..] => {}
                ["use", ..] => {
                    let before = &tokens[..tokens.len() - rest.len()];
                    let is_public = matches!(before, [.., "pub"] | [.., "pub", "", _, ""]);
                    rest = &rest[1..];
                    let imports = read_tree(&mut rest, Vec::new());
                    file.paths.extend(imports.iter().map(|(_, path)| path.clone()));
                    file.exports.extend(imports.iter().filter(|_| is_public).cloned());
                    file.imports.extend(imports);
                    continue;
                }
                [word, "::", ..] if !word.is_empty() => {
                    file.paths.extend(read_tree(&mut rest, Vec::new()).into_iter().map(|it| it.1));
                    continue;
                }
                ["struct" | "enum" | "fn" | "const" | "static" | "type" | "trait", name, ..] => {
                    file.items.extend((depth == 0).then(|| name.to_owned()));
                }
                ["{", ..] => depth += 1,
                ["}", ..] => depth -= 1,
                [_, ..] => {}
                [] => return file,
            }
            rest = &rest[1..];
        }
    }
}

fn sources(folder: &Utf8Path, module: &str) -> Vec<(String, String)> {
    let of_entry = |path: camino::Utf8PathBuf| {
        let child = format!("{module}::{}", path.file_stem().unwrap());
        match path.file_name().unwrap() {
            _ if path.is_dir() => sources(&path, &child),
            name if name == "main.rs" || !name.ends_with(".rs") => Vec::new(),
            "lib.rs" | "mod.rs" => vec![(module.to_owned(), fs::read_to_string(&path).unwrap())],
            _ => vec![(child, fs::read_to_string(&path).unwrap())],
        }
    };
    store::entries(folder).flat_map(of_entry).collect()
}

impl Crate {
    fn ours() -> Self {
        Self::parse(sources(&Utf8Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), ""))
    }

    fn parse(sources: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) -> Self {
        let path =
            |name: &str| name.split("::").filter(|it| !it.is_empty()).map(Into::into).collect();
        let files = sources.into_iter();
        Self(files.map(|(name, text)| (path(name.as_ref()), File::parse(text.as_ref()))).collect())
    }

    fn child(&self, module: &[String], name: &str) -> Option<Path> {
        Some([module, &[name.to_owned()]].concat()).filter(|child| self.0.contains_key(child))
    }

    /// The files that define what `path` names, as seen from `module`. There are several if each
    /// operating system has its own, and none if it is a module or another crate's.
    fn resolve(&self, module: &[String], path: &[String]) -> Vec<Path> {
        self.resolve_among(&self.0[module].imports, module, path)
    }

    fn resolve_among(
        &self,
        uses: &[(String, Path)],
        module: &[String],
        path: &[String],
    ) -> Vec<Path> {
        let Some((first, rest)) = path.split_first() else { return Vec::new() };
        let file = &self.0[module];
        match first.as_str() {
            "crate" => return self.resolve(&[], rest),
            "super" => return self.resolve(&module[..module.len() - 1], rest),
            "self" => return self.resolve(module, rest),
            _ if let Some(child) = self.child(module, first).filter(|_| !rest.is_empty()) => {
                let found = self.resolve_among(&self.0[&child].exports, &child, rest);
                // A macro may have defined it.
                let is_own = found.is_empty() && self.child(&child, &rest[0]).is_none();
                return if is_own && !self.only_passes_on(&child) { vec![child] } else { found };
            }
            _ if file.items.contains(first) => return vec![module.to_vec()],
            _ => {}
        }
        let is_ours = |start: &str| {
            matches!(start, "crate" | "super" | "self") || self.child(module, start).is_some()
        };
        let imports = uses.iter().filter(|(_, target)| is_ours(&target[0]));
        let follow = |(name, target): &(String, Path)| match target.split_last() {
            _ if name == first => self.resolve(module, &[target, rest].concat()),
            Some((_, source)) if name == "*" => {
                let mut found = self.resolve(module, &[source, path].concat());
                found.retain(|file| self.0[file].items.contains(first));
                found
            }
            _ => Vec::new(),
        };
        imports.flat_map(follow).collect()
    }

    fn only_passes_on(&self, module: &[String]) -> bool {
        self.0[module].items.is_empty()
            && self.0.keys().any(|it| it.split_last().is_some_and(|(_, parent)| parent == module))
    }

    /// Each file, with the other files whose items it names.
    fn graph(&self) -> BTreeMap<&Path, BTreeSet<Path>> {
        let edges = |module: &Path, file: &File| {
            let targets = file.paths.iter().flat_map(|path| self.resolve(module, path));
            targets.filter(|target| target != module).collect()
        };
        self.0.iter().map(|(module, file)| (module, edges(module, file))).collect()
    }

    /// The shortest cycle through each file that is on one.
    fn cycles(&self) -> BTreeSet<String> {
        let graph = self.graph();
        let through = |start: &Path| {
            let (mut seen, mut trails) =
                (BTreeSet::new(), std::collections::VecDeque::from([vec![start]]));
            while let Some(mut trail) = trails.pop_front() {
                let targets = &graph[trail[trail.len() - 1]];
                if targets.contains(start) {
                    let least = (0..trail.len()).min_by_key(|at| trail[*at])?;
                    trail.rotate_left(least);
                    return Some(
                        trail.iter().map(|it| it.join("::")).collect::<Vec<_>>().join(" -> "),
                    );
                }
                let unseen = targets.iter().filter(|it| seen.insert(*it));
                trails.extend(unseen.map(|it| [&trail[..], &[it]].concat()));
            }
            None
        };
        self.0.keys().filter_map(through).collect()
    }

    fn imports_against(&self, layers: &[&str]) -> Vec<String> {
        let rank = |module: &Path| {
            let name = module.first()?;
            Some(
                layers
                    .iter()
                    .position(|it| it == name)
                    .unwrap_or_else(|| panic!("{name} is in no layer")),
            )
        };
        let mut wrong = Vec::new();
        for (module, targets) in self.graph() {
            let later = targets.iter().filter(|target| rank(target) > rank(module));
            wrong.extend(later.map(|it| format!("{} -> {}", module.join("::"), it.join("::"))));
        }
        wrong
    }
}

#[test]
fn no_files_import_each_other() {
    let cycles = Crate::ours().cycles();
    assert!(cycles.is_empty(), "{cycles:#?}");
}

#[test]
fn each_layer_imports_only_from_those_before_it() {
    let (_, order) = include_str!("../../src/lib.rs").split_once("Each layer imports").unwrap();
    let listed = order.split("[`").skip(1).filter_map(|it| Some(it.split_once("`]")?.0));
    // The table of harnesses is a macro, which every layer may call.
    let mut layers: Vec<_> = ["harnesses"].into_iter().chain(listed).collect();
    let ours = Crate::ours();
    assert_eq!(ours.imports_against(&layers), [""; 0]);
    // The first two stand side by side.
    layers.swap(1, 2);
    assert_eq!(ours.imports_against(&layers), [""; 0]);
}

#[test]
fn a_cycle_is_seen_through_re_exports_globs_and_aliases_but_not_in_comments() {
    let small = Crate::parse([
        ("", "mod low; mod high;"),
        ("low", "mod a; mod b; pub use a::*; pub use b::{B, make};"),
        ("low::a", "use crate::low::{self as base}; pub struct A; fn f() { base::make(); }"),
        ("low::b", "use crate::{high, low::A}; pub struct B; pub fn make() { high::go('{') }"),
        ("high", "// crate::low::B\npub fn go() { \"crate::low::A\"; }"),
    ]);
    assert_eq!(small.cycles(), BTreeSet::from(["low::a -> low::b".to_owned()]));
    assert_eq!(small.imports_against(&["low", "high"]), ["low::b -> high"]);
}
