//! A stream is refused, or can be written and read again.
#![no_main]

use nurd::stream::{Stream};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let Ok(stream) = Stream::read(nurd_fuzz::input(data)) {
        nurd_fuzz::read_back(&stream);
    }
});
