//! What the fuzz targets share.

use std::io::{Cursor, Write};

use nurd::io::{Input};
use nurd::counter::{self, Options};
use nurd::stream::{Stream};

pub fn input(data: &[u8]) -> Input {
    Input { name: "fuzz".into(), reader: Box::new(Cursor::new(data.to_vec())) }
}

/// Counts a SAM or BAM file. A refusal is fine; a stream must be one that the next stage takes.
pub fn count(data: &[u8]) {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(data).unwrap();
    let annotation = concat!(env!("CARGO_MANIFEST_DIR"), "/seeds/genes.gtf").into();
    let options = Options {
        annotation,
        alignments: vec![file.path().into()],
        reference: None,
        sample: None,
        ignore_duplicates: false,
        exons_only: false,
        force: true,
    };
    let mut text = Vec::new();
    if counter::count(&options, |_| {}, &mut text).is_ok() {
        Stream::read(input(&text)).unwrap();
    }
}

pub fn read_back(stream: &Stream) -> Stream {
    let mut text = Vec::new();
    stream.write(&mut text).unwrap();
    Stream::read(input(&text)).unwrap()
}
