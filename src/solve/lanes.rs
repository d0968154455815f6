//! A value for each row of a panel. Each sum has a fixed order, so the width of the instructions changes no result.

use std::ops::{Add, AddAssign, Div, Mul, Sub};

pub const HEIGHT: usize = 8;

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Lanes(pub [f64; HEIGHT]);

/// A sum of lanes that is not yet added across its register.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct Sum([f64; 4]);

impl Lanes {
    #[inline(always)]
    pub fn map(self, change: impl Fn(f64) -> f64) -> Self {
        self.zip(self, |value, _| change(value))
    }

    #[inline(always)]
    fn zip(mut self, other: Self, join: impl Fn(f64, f64) -> f64) -> Self {
        for lane in 0..HEIGHT {
            self.0[lane] = join(self.0[lane], other.0[lane]);
        }
        self
    }

    /// Raises the negative ones to 0.
    #[inline(always)]
    pub fn positive(self) -> Self {
        self.map(|value| if value > 0.0 { value } else { 0.0 })
    }
}

macro_rules! by_lane {
    ($($name:ident $method:ident),*) => {$(
        impl $name for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, f64::$method)
            }
        }

        impl $name<f64> for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                self.$method(Self([other; HEIGHT]))
            }
        }
    )*};
}
by_lane!(Add add, Sub sub, Mul mul, Div div);

impl AddAssign<Lanes> for Sum {
    #[inline(always)]
    fn add_assign(&mut self, Lanes(values): Lanes) {
        let mut sums = self.0;
        for lane in 0..4 {
            sums[lane] += values[lane] + values[lane + 4];
        }
        self.0 = sums;
    }
}

impl Sum {
    #[inline(always)]
    pub fn total(&self) -> f64 {
        let [a, b, c, d] = self.0;
        (a + c) + (b + d)
    }

    /// For a sum that was kept in a register. Else the compiler would shuffle the lanes in its loop, to suit the last additions.
    #[inline(always)]
    pub fn finish(self) -> f64 {
        std::hint::black_box(self).total()
    }
}
