//! A folder that tximport and edgeR take for salmon's.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use flate2::write::{DeflateEncoder, GzEncoder};
use flate2::{Compression, Crc};
use serde_json::json;
use xxhash_rust::xxh3::Xxh3;

use super::spreadsheet::as_text;
use super::table::Table;
use crate::data::Extras;
use crate::io::whole::{hidden, resolved};
use crate::io::write_chunks;

const QUANT: &str = "quant.sf";
const COMMAND: &str = "cmd_info.json";
const META: &str = "aux_info/meta_info.json";
const REPLICATES: &str = "aux_info/bootstrap/bootstraps.gz";
const NAMES: &str = "aux_info/bootstrap/names.tsv.gz";

pub struct SalmonFolder(PathBuf);

impl SalmonFolder {
    /// Checks that the folder is new, empty, or an earlier one of ours with nothing added.
    pub fn new(path: &Path) -> Result<Self> {
        let folder = Self(resolved(path).with_context(|| format!("cannot write {}", path.display()))?);
        folder.check_replaceable()?;
        folder.draft().with_context(|| folder.failure())?;
        Ok(folder)
    }

    pub fn write(self, table: &Table, settings: BTreeMap<&str, String>, extras: Extras) -> Result<()> {
        let draft = self.draft().with_context(|| self.failure())?;
        let (new, old) = (draft.path().join("new"), draft.path().join("old"));
        fill(&new, table, settings, extras).with_context(|| self.failure())?;
        self.check_replaceable()?;
        if self.0.exists() {
            fs::rename(&self.0, &old).with_context(|| self.failure())?;
        }
        fs::rename(new, &self.0).inspect_err(|_| drop(fs::rename(old, &self.0))).with_context(|| self.failure())
    }

    fn draft(&self) -> io::Result<tempfile::TempDir> {
        let parent = self.0.parent().unwrap_or(&self.0);
        fs::create_dir_all(parent)?;
        hidden(0o777).tempdir_in(parent)
    }

    fn check_replaceable(&self) -> Result<()> {
        if !self.0.exists() {
            return Ok(());
        }
        let is_ours = fs::read_to_string(self.0.join(COMMAND)).is_ok_and(|text| text.contains("\"nurd_version\""));
        let mut folders = vec![self.0.clone()];
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder).with_context(|| self.failure())? {
                let (path, kind) = entry.and_then(|entry| Ok((entry.path(), entry.file_type()?)))?;
                let name = path.strip_prefix(&self.0)?;
                let is_known =
                    [QUANT, COMMAND, META, REPLICATES, NAMES].iter().any(|it| Path::new(it).starts_with(name));
                ensure!(
                    is_known && (is_ours || kind.is_dir()),
                    "{} holds {}, which nurd-solve did not write; give --salmon a folder of its own",
                    self.0.display(),
                    name.display()
                );
                folders.extend(kind.is_dir().then_some(path));
            }
        }
        Ok(())
    }

    fn failure(&self) -> String {
        format!("cannot write {}", self.0.display())
    }
}

fn fill(folder: &Path, table: &Table, settings: BTreeMap<&str, String>, extras: Extras) -> io::Result<()> {
    let write = |name: &str, content: &dyn Fn(&File) -> io::Result<()>| {
        let path = folder.join(name);
        path.parent().map(fs::create_dir_all).transpose()?;
        let file = File::create(path)?;
        content(&file).and_then(|()| file.sync_all())
    };
    let version = env!("CARGO_PKG_VERSION");
    let command = json!({"nurd_version": version, "auxDir": "aux_info", "settings": settings, "seed": extras.seed});
    // No `salmon_version`: salmon did not write this, and its readers do not need one.
    let meta = json!({
        "nurd_version": version,
        "index_seq_hash": annotation_hash(table),
        "samp_type": if extras.replicates > 0 { "bootstrap" } else { "none" },
        "num_bootstraps": extras.replicates,
        "num_targets": table.order.len(),
        "num_valid_targets": table.order.len(),
        "num_mapped": table.estimates.iter().map(|estimate| estimate.count).sum::<f64>().round() as u64,
    });
    write(QUANT, &|file| table.write_quant(file))?;
    write(COMMAND, &|mut file| writeln!(file, "{command:#}"))?;
    write(META, &|mut file| writeln!(file, "{meta:#}"))?;
    if extras.replicates == 0 {
        return Ok(());
    }
    write(REPLICATES, &|file| write_replicates(file, table, extras.replicates))?;
    write(NAMES, &|file| {
        let names: Vec<_> = table.order.iter().map(|&isoform| as_text(table.id(isoform))).collect();
        let mut encoder = GzEncoder::new(file, Compression::fast());
        writeln!(encoder, "{}", names.join("\t")).and_then(|()| encoder.try_finish())
    })
}

/// tximeta wants one hash in all samples, and looks it up among the SHA-256 digests of known transcriptomes. With its
/// prefix, this one can be none of those.
fn annotation_hash(Table { genes, order, .. }: &Table) -> String {
    let (mut hash, mut bytes) = (Xxh3::new(), Vec::new());
    for isoform in order.iter().map(|&isoform| &genes.isoforms[isoform]) {
        let gene = &genes.genes[isoform.gene];
        bytes.clear();
        bytes.extend(isoform.id.bytes().chain(*b"\t").chain(genes.contigs[gene.contig].bytes()));
        bytes.extend([b'\t', gene.strand as u8]);
        bytes.extend(isoform.exons.iter().flat_map(|exon| [exon.start.0, exon.end.0]).flat_map(u32::to_le_bytes));
        hash.update(&bytes);
    }
    format!("nurd-annotation-{:032x}", hash.digest128())
}

/// Little-endian doubles, replicate after replicate. R's `gzcon` stops after one gzip member, so pieces that were
/// deflated in parallel are joined into a single one, as pigz does.
fn write_replicates(mut out: impl Write, table: &Table, replicates: usize) -> io::Result<()> {
    const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
    const EMPTY_LAST_BLOCK: [u8; 2] = [3, 0];
    // An isoform's replicates lie together, so that several at a time share a cache miss.
    const AT_ONCE: usize = 4;
    let checksums = Mutex::new(BTreeMap::new());
    out.write_all(&HEADER)?;
    write_chunks(&mut out, replicates, AT_ONCE, |chunk| {
        let mut values = vec![[0; 8]; chunk.len() * table.order.len()];
        for (row, &isoform) in table.order.iter().enumerate() {
            for (replicate, &count) in table.estimates[isoform].replicates[chunk.clone()].iter().enumerate() {
                values[replicate * table.order.len() + row] = f64::from(count).to_le_bytes();
            }
        }
        let mut checksum = Crc::new();
        checksum.update(values.as_flattened());
        checksums.lock().expect("no holder panics").insert(chunk.start, checksum);
        let mut encoder = DeflateEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(values.as_flattened()).and_then(|()| encoder.flush_finish()).expect("memory takes any bytes")
    })?;
    let mut whole = Crc::new();
    checksums.into_inner().expect("no holder panics").values().for_each(|piece| whole.combine(piece));
    out.write_all(&[&EMPTY_LAST_BLOCK[..], &whole.sum().to_le_bytes(), &whole.amount().to_le_bytes()].concat())
}
