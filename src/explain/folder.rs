//! The folder of figures. A list of the files written lets a later call replace just those.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use dacd_figures::Figure;

const LIST: &str = ".dacd-explain";
/// Each thread that draws holds a picture of up to 30 MB.
const MOST_THREADS: usize = 4;

/// Writes figures and their data, and returns the files. It changes nothing unless all could be
/// drawn, and none would take the place of a file that it did not write.
pub fn write(folder: &Path, figures: &[Figure], data: Vec<u8>) -> Result<Vec<PathBuf>> {
    let mut files = vec![("explanation.json".to_string(), data)];
    for (figure, png) in figures.iter().zip(pngs(figures)?) {
        files.push((format!("{}.svg", figure.name), figure.svg.clone().into_bytes()));
        files.push((format!("{}.png", figure.name), png));
    }
    let at = |path: &Path| format!("cannot write {}", path.display());
    fs::create_dir_all(folder).with_context(|| at(folder))?;
    let list = folder.join(LIST);
    let earlier = if_any(fs::read_to_string(&list)).with_context(|| at(&list))?;
    // The list may have been edited, and must not lead out of the folder.
    let is_plain = |name: &&str| Path::new(name).file_name().is_some_and(|plain| plain == *name);
    let earlier: Vec<_> = earlier.lines().filter(is_plain).collect();
    for (name, _) in &files {
        let path = folder.join(name);
        ensure!(
            earlier.contains(&name.as_str()) || path.symlink_metadata().is_err(),
            "{} was not written by dacd explain; move it, or choose another folder",
            path.display()
        );
    }
    for path in earlier.iter().chain(&[LIST]).map(|name| folder.join(name)) {
        if_any(fs::remove_file(&path)).with_context(|| at(&path))?;
    }
    let create = |name: &str, bytes: &[u8]| {
        let path = folder.join(name);
        File::create_new(&path)
            .and_then(|mut file| file.write_all(bytes))
            .with_context(|| at(&path))?;
        Ok(path)
    };
    // First, so that a call that is cut short leaves no file unlisted.
    create(LIST, files.iter().map(|(name, _)| format!("{name}\n")).collect::<String>().as_bytes())?;
    files.iter().map(|(name, bytes)| create(name, bytes)).collect()
}

/// A missing file is no error.
fn if_any<T: Default>(result: io::Result<T>) -> io::Result<T> {
    result.or_else(|e| if e.kind() == ErrorKind::NotFound { Ok(T::default()) } else { Err(e) })
}

fn pngs(figures: &[Figure]) -> io::Result<Vec<Vec<u8>>> {
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let mut pngs: Vec<_> = figures.iter().map(|_| Ok(Vec::new())).collect();
    let queue = std::sync::Mutex::new(figures.iter().zip(&mut pngs));
    std::thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| {
                let next = || queue.lock().ok()?.next();
                std::iter::from_fn(next).for_each(|(figure, png)| *png = figure.png());
            });
        }
    });
    pngs.into_iter().collect()
}
