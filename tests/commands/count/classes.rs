//! What a fragment fits, and how it is counted for the `fragment` model.

use rand::prelude::*;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::*;
use crate::support::items;

#[test]
fn a_read_may_run_eight_bases_into_an_intron() {
    let folder = Folder::new();
    folder.write("genes.gtf", isoform("T", "G", "chr1", '+', &[(1001, 1400), (2001, 2400)]));
    for bases in 1..=10 {
        let (donor, acceptor) = (1351 + bases, 2001 - bases);
        let records = [
            format!("donor 0 chr1 {donor} 50M"),
            format!("acceptor 16 chr1 {acceptor} 50M"),
            format!("pair 99 chr1 {donor} 50M = 2101"),
            format!("pair 147 chr1 2101 50M = {donor}"),
        ];
        let stream = folder.write("reads", sam(&records)).output(&format!("{COUNT} reads"));
        let fitting = items(&stream, "class").into_iter().filter(|row| row[8] == "1");
        let fitting: u64 = fitting.map(|row| row[0].parse::<u64>().unwrap()).sum();
        let expected = if bases <= 8 { (3, "isoform 3") } else { (0, "unspliced 3") };
        assert_eq!((fitting, &*fates(&stream, "fragments")), expected, "{bases} bases");
    }
}

#[test]
fn counts_are_exact_on_both_sides_of_a_byte() {
    let folder = three_genes();
    for copies in [127, 128, 254, 255, 256, 382, 1000] {
        let bases = "GC".repeat(20) + &"A".repeat(10);
        let reads = format!("r\t0\tchr1\t501\t60\t50M\t*\t0\t0\t{bases}\t*\n").repeat(copies);
        // Through the reader too, which has its own small counters.
        let stream = folder.write("reads", reads).output(&format!("{COUNT} reads | nurd-merge -"));
        let (count, gc) = (copies.to_string(), (80 * copies).to_string());
        assert_eq!(Vec::from_iter(rows(&stream, "class").iter().map(|row| row[0])), [&count]);
        assert_eq!(
            Vec::from_iter(rows(&stream, "cell").iter().map(|row| &row[2..])),
            [[&count, "0", "0", "0", &gc, "0"]]
        );
    }
}

#[test]
fn each_of_many_nested_isoforms_is_found() {
    let folder = Folder::new();
    let exons = |number: u32| [(101, 200), (1001 + number, 2000 - number), (3001, 3100)];
    folder.write(
        "genes.gtf",
        String::from_iter((1..=300).map(|n| isoform(&format!("T{n}"), "G", "chr1", '+', &exons(n)))),
    );
    // Trimmed, read n starts on the first base of isoform n's middle exon.
    let reads = Vec::from_iter((1..=300).map(|number| format!("r 0 chr1 {} 50M", 998 + number)));
    let stream = folder.write("reads", sam(&reads)).output(&format!("{COUNT} reads"));
    let expected = (1..=300).map(|number| if number == 1 { "1".into() } else { format!("1-{number}") });
    assert_eq!(Vec::from_iter(items(&stream, "class").into_iter().map(|row| row[8].clone())), Vec::from_iter(expected));
}

#[test]
fn a_crowded_gene_has_the_classes_of_its_distinct_isoforms() {
    const DISTINCT: usize = 12;
    let (folder, mut random) = (Folder::new(), Xoshiro256PlusPlus::seed_from_u64(15));
    // Ragged ends lie within a zone of each other, and skipped exons make some pairs too long for some isoforms.
    let isoforms = [(); DISTINCT].map(|()| {
        let middle = (1..8).filter(|_| random.random_bool(0.6)).map(|exon| (2001 + 1000 * exon, 2330 + 1000 * exon));
        let middle = Vec::from_iter(middle);
        let [first, last] = [(random.random_range(1500..2250), 2330), (10_001, random.random_range(10_100..10_900))];
        (if random.random_bool(0.8) { '+' } else { '-' }, [&[first], &middle[..], &[last]].concat())
    });
    let mut reads = Vec::new();
    for name in 0..6000 {
        let exons = isoforms.choose(&mut random).unwrap().1.clone();
        let flanked =
            [&[(exons[0].0 - 120, exons[0].0 - 1)], &exons[..], &[(exons[exons.len() - 1].1 + 1, 11_000)]].concat();
        let bases = Vec::from_iter(flanked.into_iter().flat_map(|(start, end)| start..=end));
        let left = random.random_range(0..=bases.len() - 50);
        let [(start, cigar), (mate_start, mate_cigar)] =
            [left, (left + random.random_range(0..700)).min(bases.len() - 50)].map(|at| {
                let blocks = Vec::from_iter(bases[at..][..50].chunk_by(|a, b| a + 1 == *b));
                let skip =
                    |pair: &[&[u32]]| format!("{}N{}M", pair[1][0] - pair[0][pair[0].len() - 1] - 1, pair[1].len());
                (bases[at], format!("{}M{}", blocks[0].len(), String::from_iter(blocks.windows(2).map(skip))))
            });
        match name % 4 {
            0 => reads.push(format!("r{name} {} chr1 {start} {cigar}", name % 8 * 4)),
            _ => reads.extend([
                format!("r{name} 99 chr1 {start} {cigar} = {mate_start}"),
                format!("r{name} 147 chr1 {mate_start} {mate_cigar} = {start}"),
            ]),
        }
    }
    folder.write("reads", sam(&reads));
    let [few, many] = [1, 20].map(|copies| {
        let copy = |(number, (strand, exons)): (usize, &(char, Vec<_>))| {
            isoform(&format!("T{number}"), &format!("G{strand}"), "chr1", *strand, exons)
        };
        folder.write(
            "genes.gtf",
            String::from_iter(isoforms.iter().cycle().take(copies * DISTINCT).enumerate().map(copy)),
        );
        let classes = items(&folder.output(&format!("{COUNT} reads")), "class").into_iter().map(|mut class| {
            let ranges = class.pop().unwrap();
            let numbers = Vec::from_iter(ranges.split(',').filter(|range| *range != ".").flat_map(|range| {
                let (first, last) = range.split_once('-').unwrap_or((range, range));
                first.parse::<usize>().unwrap() - 1..last.parse().unwrap()
            }));
            let distinct = numbers[..numbers.len() / copies].to_vec();
            assert!(numbers.iter().map(|number| number % DISTINCT).eq(distinct.repeat(copies)));
            (class, distinct)
        });
        std::collections::BTreeSet::from_iter(classes)
    });
    assert!(few.len() > 1000 && few == many, "{} {}", few.len(), many.len());
}

#[test]
fn the_gc_of_reads_of_every_length_is_counted_in_sam_and_bam() {
    let (folder, mut random) = (three_genes(), Xoshiro256PlusPlus::seed_from_u64(16));
    let (mut reads, mut percentages, mut hidden) = (HEADER.to_owned(), 0, 0);
    for length in (1..=520).chain((0..1500).map(|_| 50)) {
        let alphabet: &[u8] = [&b"ACGTNS"[..], b"GC", b"AT"].choose(&mut random).unwrap();
        let mut bases = String::from_iter((0..length).map(|_| char::from(*alphabet.choose(&mut random).unwrap())));
        if random.random_bool(0.2) {
            let at = *[0, random.random_range(0..length), length - 1].choose(&mut random).unwrap();
            bases.replace_range(at..=at, "=");
            hidden += 1;
        } else {
            percentages += (100 * bases.matches(['G', 'C']).count() + length / 2) / length;
        }
        reads += &format!("*\t0\tchr1\t201\t60\t{length}M\t*\t0\t0\t{bases}\t*\n");
    }
    for file in [bgzf(&raw_bam(&reads), 60_000), reads.into()] {
        let stream = folder.write("reads", file).output(&format!("{COUNT} reads"));
        assert_eq!(
            items(&stream, "cell").iter().map(|cell| cell[6].parse::<usize>().unwrap()).sum::<usize>(),
            percentages
        );
        assert_eq!(rows(&stream, "no_seq"), [[hidden.to_string()]]);
    }
}
