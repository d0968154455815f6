//! Keeps users' text from being run as a formula where a spreadsheet opens a table.

use std::borrow::Cow;

/// Puts an apostrophe before text that a spreadsheet would evaluate or unquote. All tables do so, and a second pass
/// adds nothing, so their ids still match. examples/study/sheet.py follows the same rule.
#[inline]
pub fn as_text(text: &str) -> Cow<'_, str> {
    let is_formula = match text.trim_ascii_start().as_bytes() {
        [b'"', ..] | [b'=' | b'@', _, ..] => true,
        [b'+' | b'-', rest @ ..] => !rest.iter().all(|byte| byte.is_ascii_digit() || *byte == b'.'),
        _ => false,
    };
    if is_formula { format!("'{text}").into() } else { text.into() }
}
