//! Effective lengths against a sum over every fragment, and one isoform for the tests of the curves.

use super::library::Library;
use super::locus::fit::Fit;
use super::protocol::lengths::gamma_density;
use super::tables::Tables;
use crate::data::{Axis, GlobalCurve, interpolate};
use crate::io::Input;
use crate::model::assumptions::global::OVERRUN;
use crate::reference::grid::{FLANK, TRIM};
use crate::reference::{BySide, End, Opposites, Position, Side};
use crate::stream::Stream;

const START: u32 = 1000;
const INTRON: u32 = 700;
const MEAN_LENGTH: f64 = 250.0;

/// A library with one isoform of two equal exons.
#[derive(Clone, Copy, Debug)]
pub struct Lone {
    pub length: u32,
    pub strand: char,
    pub paired: bool,
}

impl Lone {
    /// On both strands, as pairs and as unstranded single reads.
    pub fn all(length: u32) -> impl Iterator<Item = Self> {
        ['+', '-'].into_iter().flat_map(move |strand| [true, false].map(|paired| Self { length, strand, paired }))
    }

    /// Hands over its fit, under flat curves. The cells are not joined, and hold no counts that mean anything.
    pub fn with_fit(self, fragments: u32, test: impl FnOnce(&mut Fit)) {
        let Self { length, strand, paired } = self;
        let (cut, end) = (START + length / 2, START + length + INTRON);
        let mut text = format!("nurd 2\nisoform T G c {strand} {}-{cut},{}-{end}\n", START + 1, cut + INTRON + 1);
        text += &format!("class {fragments} c + {} 0 {} . 0 1\n", if paired { 'B' } else { 'L' }, START + length / 4);
        for base in (0..length).step_by(8) {
            text += &format!("cell c {} 9 9 9 9 900 900\n", self.position(base.into()).one_based());
        }
        text += &format!("learned sense 0.5\nlearned first_seen 1\nlearned second_seen {}\n", u8::from(paired));
        for knot in (0..1200).step_by(8) {
            text += &format!("learned length_{knot:04} {}\n", gamma_density(f64::from(knot) / MEAN_LENGTH) / 2.0);
        }
        let reader = Box::new(std::io::Cursor::new(text.replace(' ', "\t") + "end\n"));
        let Stream { genes, fragments, mut learned, .. } = Stream::read(Input { name: "test".into(), reader }).unwrap();
        let library = Library::new(&genes, fragments.as_ref().unwrap(), None, Some(MEAN_LENGTH), &mut learned);
        test(&mut Fit::new(&library, &library.clusters[0], &Tables::new(&GlobalCurve::default(), &library.protocol)));
    }

    /// Of a base, counted from the isoform's left end.
    fn position(self, base: i64) -> Position {
        Position((i64::from(START) + base) as u32 + if base < i64::from(self.length / 2) { 0 } else { INTRON })
    }

    /// Each exonic cell's sides: the cell, the side, its distance from the 3' end, and that from the end of its own kind.
    pub fn sides(self, fit: &Fit) -> Vec<(usize, Side, f64, f64)> {
        let (cells, strand) = (&fit.rates.layout.cells, fit.rates.layout.molecules.tracks[0].strand);
        let sides = (0..cells.len()).filter(|&cell| cells.exonic[cell]).flat_map(|cell| {
            let middle = cells.spans[cell].start.0 + cells.spans[cell].length() / 2 - START;
            let left = middle - if middle < self.length / 2 { 0 } else { INTRON };
            let to_tip = BySide::new(left, self.length - left).map(f64::from);
            Side::BOTH.map(|side| (cell, side, to_tip[strand.side(End::Three)], to_tip[side]))
        });
        sides.collect()
    }
}

/// Per cell, at level 1.
pub fn expected_ends(fit: &mut Fit, tables: &Tables) -> Vec<BySide<f64>> {
    fit.set_global(tables);
    fit.rates.effective_lengths(tables, &[true, false], 0.0, &mut [0.0; 2]);
    fit.rates.expected_ends(&[1.0]).iter().map(|ends| ends.map(f64::from)).collect()
}

/// The formula of docs/models.md, summed over every start and length.
fn brute_force(lone: Lone, fit: &Fit, curve: &GlobalCurve, tilt: f64) -> f64 {
    let weight = |axis, at: f64| curve.axes.get(&axis).map_or(1.0, |knots| interpolate(knots, at));
    let tip = |axis, at: i64| weight(axis, at as f64) * if at < 0 { OVERRUN } else { 1.0 };
    let (length, reach, trim) = (i64::from(lone.length), i64::from(FLANK + TRIM), i64::from(TRIM));
    let local = |side, base| f64::from(fit.rates.local[fit.rates.layout.cells.cell_of(0, lone.position(base))][side]);
    let mut sum = 0.0;
    for (size, chance) in (0..).zip(&fit.rates.protocol.lengths).filter(|it| *it.1 > 1e-7) {
        for left in -reach..=length + reach - size {
            let right = length - left - size;
            let (five, three) = if lone.strand == '+' { (left, right) } else { (right, left) };
            let middle = three as f64 + 0.5 * size as f64;
            let along = weight(Axis::Tail, middle) * weight(Axis::Bin, 10.5 - 10.0 * middle / length as f64);
            let ends = [local(Side::Left, left + trim), local(Side::Right, left + size - 1 - trim)];
            let by_cells = if lone.paired { ends[0] * ends[1] } else { 0.5 * (ends[0] + ends[1]) };
            sum += chance
                * tip(Axis::Five, five)
                * tip(Axis::Three, three)
                * along
                * by_cells
                * (tilt * middle / 1e3).exp();
        }
    }
    sum
}

/// The effective length over the sum.
fn ratio(lone: Lone, curve: &GlobalCurve, tilt: f64, local: fn(usize) -> f32) -> f64 {
    let mut ratio = f64::NAN;
    lone.with_fit(1000, |fit| {
        let (tables, mut lengths) = (Tables::new(curve, fit.rates.protocol), [0.0; 2]);
        fit.set_global(&tables);
        fit.rates.tilts[0] = tilt;
        (0..).zip(&mut fit.rates.local).for_each(|(cell, it)| *it = BySide::new(local(2 * cell), local(2 * cell + 1)));
        fit.rates.effective_lengths(&tables, &[true, false], 0.0, &mut lengths);
        ratio = lengths[0] / brute_force(lone, fit, curve, tilt);
    });
    ratio
}

#[test]
fn effective_lengths_are_the_sums_over_all_fragments() {
    // Each axis has the scale that `Tables` gives it.
    let one = |axis, knots: &[(f64, f64)]| GlobalCurve { axes: [(axis, knots.to_vec())].into() };
    let thinning = [(0.0, 0.2), (100.0, 1.07)];
    let (flat, even): (_, fn(usize) -> f32) = (GlobalCurve::default(), |_| 1.0);
    let cases = [
        ("flat", flat.clone(), 0.0, even),
        ("tail", one(Axis::Tail, &[(0.0, 1.0), (3000.0, 0.03)]), 0.0, even),
        ("bin", one(Axis::Bin, &[(1.0, 0.3), (6.0, 1.0), (10.0, 0.6)]), 0.0, even),
        ("five", one(Axis::Five, &thinning), 0.0, even),
        ("three", one(Axis::Three, &thinning), 0.0, even),
        ("tilt", flat.clone(), -0.6, even),
        ("cells", flat, 0.0, |index| [0.3, 2.5, 1.0, 0.6, 4.0, 1.4, 0.8][index % 7]),
    ];
    for (name, curve, tilt, local) in cases {
        for lone in [400, 900, 2500].into_iter().flat_map(Lone::all) {
            let ratio = ratio(lone, &curve, tilt, local);
            assert!((ratio - 1.0).abs() < 0.03, "{name} {lone:?}: {ratio}");
        }
    }
}
