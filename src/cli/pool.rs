//! `nurd-pool`: a study's count streams to their pool. And `--pool`, which gives that to a stream.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::{Context, Result, ensure};

use super::command::{bad_usage, note};
use super::each::each_stream;
use super::{Analysis, Options};
use crate::data::Extras;
use crate::io::Input;
use crate::model::Pooling;
use crate::reference::Genes;
use crate::stream::{PoolRows, Rows, Stream, annotation_checksum};

/// The annotation that all samples must have, and the stream that it is from.
struct Annotation {
    genes: Arc<Genes>,
    checksum: String,
    source: String,
}

pub fn pool(command: &str, paths: &[PathBuf], options: Options) -> Result<()> {
    super::input::refuse_repeats(paths)?;
    let (annotation, pooling) = (OnceLock::new(), Mutex::new(Pooling::default()));
    let add = |_, name: &str, stream| {
        let stream = Stream { pool: None, ..stream };
        let (genes, checksum) = (&stream.genes, || annotation_checksum(&stream.genes));
        let first =
            annotation.get_or_init(|| Annotation { genes: genes.clone(), checksum: checksum(), source: name.into() });
        let is_same = Arc::ptr_eq(genes, &first.genes) || checksum() == first.checksum;
        ensure!(is_same, "it and {} were counted with different annotations", first.source);
        let analysis = Analysis::new(&stream, options)?.for_pool()?;
        let (solver, _) = analysis.solver(&analysis.global());
        let shares = solver.solve(analysis.local(), None, Extras { shares: true, ..Extras::default() }).shares;
        pooling.lock().expect("a panic aborts").add(genes, &shares);
        Ok(shares.is_empty().then(|| format!("{name} has no fragment in any isoform, and adds nothing")))
    };
    each_stream(paths, add)?.into_iter().flatten().for_each(|message| note(command, message));
    let Annotation { genes, .. } = annotation.get().context("there is no stream")?;
    let pool = pooling.into_inner().expect("a panic aborts").finish(genes);
    let mut rows = Rows(io::stdout().lock());
    rows.pool(genes, &pool).and_then(|()| rows.end()).context("cannot write the pool")
}

/// The file that `--pool` names.
pub struct PoolFile {
    name: String,
    rows: PoolRows,
}

impl PoolFile {
    pub fn read(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            return Err(bad_usage("--pool needs a file"));
        }
        Ok(Self { name: path.display().to_string(), rows: PoolRows::read(Input::open(path)?)? })
    }

    /// Says whether the stream lacked it.
    pub fn give_to(&self, stream: &mut Stream) -> Result<bool> {
        let (pool, name) =
            (self.rows.pool(&stream.genes).with_context(|| self.name.clone())?.map(Arc::new), &self.name);
        let is_new = stream.pool.is_none();
        ensure!(is_new || stream.pool == pool, "the stream has another pool than {name}; start again from its counts");
        stream.pool = pool;
        Ok(is_new)
    }
}
