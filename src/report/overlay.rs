//! One line for each sample, on common axes.

use maud::{Html, html};

use super::svg::{self, GREY, MUTED, PALETTE, Pixel, RULE};

const WIDTH: f64 = 540.0;
const LEFT: f64 = 52.0;
const RIGHT: f64 = WIDTH - 18.0;
const TOP: f64 = 44.0;
const BOTTOM: f64 = 260.0;

pub struct Line<'a> {
    pub sample: &'a str,
    /// Its label in the key, and its colour. Grey lines have neither.
    pub key: Option<(String, &'static str)>,
    pub points: Vec<(f64, f64)>,
}

pub struct Overlay<'a> {
    pub title: &'a str,
    pub x_title: &'a str,
    pub y_title: &'a str,
    /// The height of a dashed line that stands for no bias.
    pub reference: Option<f64>,
    pub lines: Vec<Line<'a>>,
    /// The study has one sample, which needs no key.
    pub is_only_sample: bool,
}

impl Overlay<'_> {
    pub fn draw(&self) -> Html {
        let points = || self.lines.iter().flat_map(|line| &line.points);
        if points().next().is_none() {
            return html! {};
        }
        let (from, to) = points().fold((f64::MAX, f64::MIN), |(from, to), point| (from.min(point.0), to.max(point.0)));
        let highest = points().map(|point| point.1).fold(self.reference.unwrap_or(0.0) * 1.2, f64::max);
        let heights = svg::ticks(0.0, highest);
        let x = |value: f64| LEFT + (RIGHT - LEFT) * (value - from) / (to - from).max(1.0);
        let y = |value: f64| BOTTOM - (BOTTOM - TOP) * value / heights[heights.len() - 1];
        let across = |value: f64| svg::line([(LEFT, y(value)), (RIGHT, y(value))]);

        let mut key: Vec<_> =
            self.lines.iter().flat_map(|line| &line.key).map(|(label, colour)| (&**label, *colour)).collect();
        // Many lines of one colour hide each other if they are thick.
        let thickness = if key.len() > 2 * PALETTE.len() { 1.0 } else { 2.2 };
        key.dedup();
        if self.lines.iter().any(|line| line.key.is_none()) {
            key.push((if key.is_empty() { "all samples" } else { "the other samples" }, GREY));
        }
        if self.is_only_sample {
            key.clear();
        }
        let (legend, legend_height) = svg::legend(&key, [LEFT, BOTTOM + 62.0], 162.0, 3);
        let (grey, coloured): (Vec<_>, Vec<_>) = self.lines.iter().partition(|line| line.key.is_none());
        let content = html! {
            (svg::heading(0.0, self.title))
            @for &value in &heights {
                path d=(across(value)) stroke=(RULE) {}
                (svg::text(LEFT - 7.0, y(value), "end", value))
            }
            @for value in svg::ticks(from, to).into_iter().filter(|value| (from..=to).contains(value)) {
                path d={ "M" (Pixel(x(value))) " " (BOTTOM) "v4" } stroke=(GREY) {}
                (svg::text(x(value), BOTTOM + 15.0, "middle", value))
            }
            (svg::text((LEFT + RIGHT) / 2.0, BOTTOM + 35.0, "middle", self.x_title))
            g transform="rotate(-90)" { (svg::text(-(TOP + BOTTOM) / 2.0, 8.0, "middle", self.y_title)) }
            @if let Some(value) = self.reference { path d=(across(value)) stroke=(MUTED) stroke-dasharray="3 4" {} }
            g fill="none" stroke-linejoin="round" stroke-linecap="round" {
                @for line in grey.into_iter().chain(coloured) {
                    path .sample d=(svg::line(line.points.iter().map(|point| (x(point.0), y(point.1)))))
                        stroke=(line.key.as_ref().map_or(GREY, |(_, colour)| colour))
                        stroke-width=(if line.key.is_some() { thickness } else { 1.0 }) {
                        title { (line.sample) }
                    }
                }
            }
            (legend)
        };
        svg::figure(self.title, WIDTH, BOTTOM + 58.0 + legend_height, content)
    }
}
