//! Any bytes as an alignment file. The seeds are SAM and one whole BAM, which reaches the BGZF reader.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| nurd_fuzz::count(data));
