//! The input is BAM before compression, so that mutations get past the checksums.
#![no_main]

use std::io::Write;

/// Small, so that records straddle blocks.
const BLOCK_BYTES: usize = 211;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut writer = noodles_bgzf::io::Writer::new(Vec::new());
    for block in data.chunks(BLOCK_BYTES) {
        writer.write_all(block).unwrap();
        writer.flush().unwrap();
    }
    nurd_fuzz::count(&writer.finish().unwrap());
});
