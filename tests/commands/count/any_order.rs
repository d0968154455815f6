//! The stream depends on the records alone.

use rand::prelude::*;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::*;

/// Enough to fill several chunks.
const FRAGMENTS: usize = 3000;

/// The SAM lines of one fragment, as some aligner and filter might leave them. At least one is left.
fn fragment(number: usize, random: &mut impl Rng) -> Vec<String> {
    let places = *[1, 1, 1, 2, 3].choose(random).unwrap();
    let mates = random.random_range(1..=2);
    let (has_suffix, has_hit, is_filtered) = (random.random_bool(0.2), random.random(), random.random_bool(0.1));
    let places_tag = if is_filtered || has_hit { format!("\tNH:i:{places}") } else { String::new() };
    let sequences = [0; 2].map(|_| -> String {
        (0..random.random_range(60..130)).map(|_| char::from(*b"ACGTACGTNS".choose(random).unwrap())).collect()
    });
    let mut lines = Vec::new();
    for place in 0..places {
        let contig = *["chr1", "chr1", "chr2", "other"].choose(random).unwrap();
        // So few positions that the places of one fragment often share them.
        let positions = [0; 2].map(|_| 101 + 150 * random.random_range(0..4));
        let reverse = random.random_range(0..2);
        for mate in 0..mates {
            let pairing = if mates == 2 { 1 + (64 << mate) } else { 0 };
            let flags = pairing + 16 * ((reverse + mate) % 2) + 256 * usize::from(place > 0);
            let suffix =
                if has_suffix && mates == 2 && !is_filtered { format!(".{}", mate + 1) } else { String::new() };
            let length = sequences[mate].len();
            let cigar = match random.random_range(0..3) {
                0 => format!("{length}M"),
                1 => format!("4S{}M", length - 4),
                _ => format!("50M100N{}M", length - 50),
            };
            let bases = &sequences[mate];
            let score = random.random_range(0..2);
            let hit = if has_hit { format!("\tHI:i:{place}") } else { String::new() };
            let (own, other, qualities) = (positions[mate], positions[1 - mate], "F".repeat(length));
            lines.push(format!(
                "run.{number}{suffix}\t{flags}\t{contig}\t{own}\t1\t{cigar}\t=\t{other}\t0\t{bases}\t{qualities}\
                 \tMD:Z:50\tXB:B:s,1,2\tAS:i:{score}{places_tag}{hit}\n"
            ));
        }
    }
    lines.shuffle(random);
    lines.truncate(if is_filtered { random.random_range(1..=lines.len()) } else { lines.len() });
    lines
}

#[test]
fn any_order_format_and_thread_count_gives_the_same_stream() {
    let folder = Folder::new();
    let gtf = ["chr1", "chr2"].map(|contig| {
        isoform(&format!("whole{contig}"), contig, contig, '+', &[(101, 900)])
            + &isoform(&format!("spliced{contig}"), contig, contig, '+', &[(101, 300), (401, 450), (551, 900)])
    });
    folder.write("genes.gtf", gtf.concat());
    for seed in 0..3 {
        let random = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut lines: Vec<_> = (3..3 + FRAGMENTS).flat_map(|number| fragment(number, random)).collect();
        let expected = folder.write("reads", lines.concat()).output(&format!("{COUNT} --threads 1 reads"));
        let total = |unit| {
            rows(&expected, "tally")
                .iter()
                .filter(|row| row[0] == unit)
                .flat_map(|row| row[2].parse::<usize>())
                .sum::<usize>()
        };
        assert_eq!((total("records"), total("fragments")), (lines.len(), FRAGMENTS));

        lines.shuffle(random);
        let shuffled = HEADER.to_owned() + &lines.concat();
        lines.sort_by_cached_key(|line| line.split('\t').skip(2).take(2).collect::<String>());
        let sorted = HEADER.to_owned() + &lines.concat();
        let files = [
            bgzf(&raw_bam(&shuffled), random.random_range(500..60_000)),
            bgzf(&raw_bam(&sorted), 60_000),
            bgzf(sorted.as_bytes(), 60_000),
            format!("\u{feff}{}\r\n", shuffled.replace('\n', "\r\n")).into(),
            sorted.trim_end().into(),
        ];
        for (file, threads) in files.iter().zip([2, 5, 1, 3, 4]) {
            let stream = folder.write("reads", file).output(&format!("{COUNT} --threads {threads} reads"));
            assert!(stream == expected, "seed {seed}, {threads} threads");
        }
        assert!(folder.output(&format!("gzip -1 < reads | {COUNT}")) == expected, "seed {seed}, gzip");
    }
}
