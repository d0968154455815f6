//! What all figures share. Styles are attributes, so that a saved figure looks as it does on the page.

use std::fmt::{self, Write};

use maud::{Html, html};

pub const INK: &str = "#1c2733";
pub const MUTED: &str = "#5f6b78";
pub const RULE: &str = "#e3e7ec";
pub const GREY: &str = "#c3cbd4";
/// Okabe and Ito's colours, which colour-blind readers tell apart, with a violet for their faint yellow.
pub const PALETTE: [&str; 8] = ["#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#6a51a3", "#333333"];
pub const CORRECTED: &str = PALETTE[0];
pub const UNCORRECTED: &str = PALETTE[1];

/// Those past the palette share one.
pub fn colour(index: usize) -> &'static str {
    PALETTE.get(index).copied().unwrap_or(MUTED)
}

/// A coordinate, to a tenth of a pixel.
pub struct Pixel(pub f64);

impl fmt::Display for Pixel {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", (self.0 * 10.0).round() / 10.0)
    }
}

impl maud::ToHtml for Pixel {
    fn append_html_to(&self, output: &mut maud::Output) {
        let _ = write!(output, "{self}");
    }
}

pub fn figure(label: &str, width: f64, height: f64, content: Html) -> Html {
    html! {
        figure {
            svg viewBox={ "0 0 " (Pixel(width)) " " (Pixel(height)) } role="img" aria-label=(label) fill=(MUTED)
                font-family="Helvetica, Arial, sans-serif" font-size="13" { (content) }
            button .save type="button" { "Save SVG" }
        }
    }
}

pub fn heading(x: f64, text: &str) -> Html {
    html! { text x=(Pixel(x)) y="20" font-size="16" font-weight="bold" fill=(INK) { (text) } }
}

/// `anchor` is `start`, `middle` or `end`; `y` is the middle of the letters.
pub fn text(x: f64, y: f64, anchor: &str, text: impl fmt::Display) -> Html {
    html! { text x=(Pixel(x)) y=(Pixel(y + 4.5)) text-anchor=[(anchor != "start").then_some(anchor)] { (text.to_string()) } }
}

/// A key to colours, in columns of the given width, and its height.
pub fn legend(entries: &[(&str, &str)], [x, y]: [f64; 2], width: f64, columns: usize) -> (Html, f64) {
    let markup = html! {
        @for (index, (name, colour)) in entries.iter().enumerate() {
            @let (x, y) = (x + (index % columns) as f64 * width, y + (index / columns) as f64 * 19.0);
            path d=(rectangle([x, x + 14.0], y - 4.0, 8.0)) fill=(colour) {}
            (text(x + 20.0, y, "start", shortened(name, ((width - 24.0) / 6.5) as usize)))
        }
    };
    (markup, entries.len().div_ceil(columns) as f64 * 19.0)
}

/// Path data for a line through points. To keep pages small, it is in steps, and level ones are joined.
pub fn line(points: impl IntoIterator<Item = (f64, f64)>) -> String {
    let tenths: Vec<[f64; 2]> = points.into_iter().map(|(x, y)| [x, y].map(|value| (value * 10.0).round())).collect();
    let Some([x, y]) = tenths.first() else { return String::new() };
    let mut steps: Vec<_> = tenths.windows(2).map(|pair| [0, 1].map(|axis| pair[1][axis] - pair[0][axis])).collect();
    steps.retain(|&step| step != [0.0; 2]);
    let mut path = format!("M{} {}", x / 10.0, y / 10.0);
    for run in steps.chunk_by(|a, b| a[1] == 0.0 && b[1] == 0.0 && a[0] * b[0] > 0.0) {
        let _ = match [run.iter().map(|step| step[0]).sum::<f64>() / 10.0, run[0][1] / 10.0] {
            [x, 0.0] => write!(path, "h{x}"),
            [0.0, y] => write!(path, "v{y}"),
            [x, y] => write!(path, "l{x} {y}"),
        };
    }
    path
}

pub fn rectangle([from, to]: [f64; 2], top: f64, height: f64) -> String {
    format!("M{} {}H{}v{}H{0}z", Pixel(from), Pixel(top), Pixel(to), Pixel(height))
}

/// About four round values that cover a range.
pub fn ticks(from: f64, to: f64) -> Vec<f64> {
    let rough = if to > from { (to - from) / 5.0 } else { 1.0 };
    let unit = 10f64.powi(rough.log10().floor() as i32);
    let step = unit * [1.0, 2.0, 5.0].into_iter().find(|factor| factor * unit >= rough).unwrap_or(10.0);
    let first = (from / step).floor() as i64;
    (first..=((to / step).ceil() as i64).max(first + 1))
        .map(|index| (index as f64 * step * 1e9).round() / 1e9)
        .collect()
}

/// Cuts the middle out of a long name: names tend to differ at their ends.
pub fn shortened(name: &str, most: usize) -> String {
    let letters: Vec<char> = name.chars().collect();
    if letters.len() <= most {
        return name.into();
    }
    letters[..most / 2].iter().chain(&['…']).chain(&letters[letters.len() - (most - 1) / 2..]).collect()
}

pub fn with_commas(number: u64) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}
