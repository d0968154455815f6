use super::{Prior, Standing};
use crate::knob::knob;
use crate::solve::Problem;
pub fn gold(problem: &Problem, families: &[Option<u32>], levels: &[f64], prior: &Prior, phi: f64) -> Vec<f64> {
    let m = levels.len();
    let mut cols = vec![Vec::new(); m];
    for (r, (_, members, weights)) in problem.rows().enumerate() {
        for (&i, w) in members.iter().zip(weights) {
            cols[i as usize].push((r, w / problem.exposures[i as usize]));
        }
    }
    let live: Vec<usize> = (0..m).filter(|&i| !cols[i].is_empty()).collect();
    if live.is_empty() {
        return vec![0.0; m];
    }
    let mut x: Vec<f64> =
        (0..m).map(|i| if cols[i].is_empty() { 0.0 } else { levels[i] * problem.exposures[i] + 1e-5 }).collect();
    let mut mean = vec![0.0; problem.counts.len()];
    for i in 0..m {
        for &(r, w) in &cols[i] {
            mean[r] += w * x[i];
        }
    }
    let mut state = 88172645463325252u64;
    let mut u = || {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        ((state >> 11) as f64 + 0.5) / (1u64 << 53) as f64
    };
    let x0 = x.clone();
    let comps = |i: usize, x: &[f64]| {
        let sib: Vec<usize> =
            (0..m).filter(|&j| j != i && families[i].is_some() && families[j] == families[i]).collect();
        let total: f64 = sib.iter().chain([&i]).map(|&j| x[j] / problem.exposures[j]).sum();
        let mut s = prior.slabs(Standing {
            siblings: sib.len(),
            others: total * knob("goth", 0.8),
            exposure: problem.exposures[i],
        });
        if families[i].is_none() {
            s[1].median *= 0.02;
        }
        [
            (s[0].weight, s[0].median, s[0].scale),
            (s[1].weight, s[1].median, s[1].scale),
            (1.0 - s[0].weight - s[1].weight, 1e-5, 0.3),
        ]
    };
    let pri: Vec<_> = (0..m).map(|i| comps(i, &x0)).collect();
    let dens = |i: usize, v: f64| {
        pri[i]
            .iter()
            .map(|&(w, md, s)| {
                let o = (-(v / md).ln().abs() / s).exp();
                w * o / (1.0 + o).powi(2) / s / v
            })
            .sum::<f64>()
            + 1e-300
    };
    let n = knob("gold", 0.0) as usize;
    let mut draws = vec![Vec::new(); m];
    let mut delta = vec![0.0; mean.len()];
    for it in 0..n {
        for &i in &live {
            for kind in 0..4 {
                let j = {
                    let col = &cols[i];
                    let r = col[(u() * col.len() as f64) as usize].0;
                    let e = problem.entries(r);
                    problem.members[e.start + (u() * e.len() as f64) as usize] as usize
                };
                let (mut a, mut b, mut lr) = (x[i], x[j], 0.0);
                if kind == 0 || kind == 1 {
                    let mut p = u();
                    let c = pri[i]
                        .iter()
                        .find(|c| {
                            p -= c.0;
                            p <= 0.0
                        })
                        .unwrap_or(&pri[i][2]);
                    let q = u();
                    a = c.1 * (q / (1.0 - q)).powf(c.2);
                    if j != i && kind == 0 {
                        b += x[i] - a;
                        if b <= 0.0 {
                            continue;
                        }
                        lr = (dens(j, b) / dens(j, x[j])).ln();
                    }
                } else if kind == 2 && j != i {
                    if u() < 0.3 {
                        (a, b) = (b, a);
                    } else {
                        let d = (u() - 0.5) * (x[i] + x[j]) * (-5.0 * u()).exp();
                        a += d;
                        b -= d;
                    }
                    if a <= 0.0 || b <= 0.0 {
                        continue;
                    }
                    lr = (dens(i, a) * dens(j, b) / dens(i, x[i]) / dens(j, x[j])).ln();
                } else {
                    a *= ((u() - 0.5) * 3.0 * (-4.0 * u()).exp()).exp();
                    lr = (dens(i, a) * a / dens(i, x[i]) / x[i]).ln();
                }
                let (da, db) = (a - x[i], if j == i { 0.0 } else { b - x[j] });
                if da.abs() + db.abs() > 1e-3 {
                    let mut ll = -da - db;
                    for &(r, w) in &cols[i] {
                        delta[r] += w * da;
                    }
                    if db != 0.0 {
                        for &(r, w) in &cols[j] {
                            delta[r] += w * db;
                        }
                    }
                    for &(r, _) in cols[i].iter().chain(if db != 0.0 { &cols[j][..] } else { &[] }) {
                        if delta[r] != 0.0 {
                            ll += problem.counts[r] * (1.0 + delta[r] / mean[r]).max(1e-300).ln();
                            delta[r] = 0.0;
                        }
                    }
                    lr += ll / phi;
                }
                if u().ln() < lr {
                    for &(r, w) in &cols[i] {
                        mean[r] = (mean[r] + w * da).max(1e-30);
                    }
                    if db != 0.0 {
                        for &(r, w) in &cols[j] {
                            mean[r] = (mean[r] + w * db).max(1e-30);
                        }
                        x[j] = b;
                    }
                    x[i] = a;
                }
            }
        }
        if it > n / 5 && it % 4 == 0 {
            for &i in &live {
                draws[i].push(x[i] * cols[i].iter().map(|&(r, w)| problem.counts[r] * w / mean[r]).sum::<f64>());
            }
        }
    }
    let est: Vec<f64> = draws
        .iter_mut()
        .map(|d| {
            if d.is_empty() {
                return 0.0;
            }
            d.sort_by(f64::total_cmp);
            let p = d.iter().map(|v| 1.0 - (-v).exp()).sum::<f64>() / d.len() as f64;
            if knob("gmean", 0.0) > 0.0 {
                if p < knob("least", 0.5) - 0.1 { 1e-9 * p } else { d.iter().sum::<f64>() / d.len() as f64 }
            } else {
                d[d.len() / 2]
            }
        })
        .collect();
    if knob("galloc", 1.0) == 0.0 {
        return est;
    }
    let mut out = vec![0.0; m];
    mean.fill(1e-200);
    for i in 0..m {
        for &(r, w) in &cols[i] {
            mean[r] += w * est[i];
        }
    }
    for i in 0..m {
        for &(r, w) in &cols[i] {
            out[i] += problem.counts[r] * w * est[i] / mean[r];
        }
    }
    out
}
