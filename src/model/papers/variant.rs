//! The papers' four models.

/// Which curves make up the weights `b_ij`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Variant {
    Urd,
    GnUrd,
    LnUrd,
    /// `alpha`, from 0 to 1, is the global curve's share.
    MnUrd {
        alpha: f64,
    },
}

impl Variant {
    pub fn mix(self) -> Mix {
        match self {
            Self::Urd => Mix { flat: 1.0, ..Mix::default() },
            Self::GnUrd => Mix { global: 1.0, ..Mix::default() },
            Self::LnUrd => Mix { local: 1.0, ..Mix::default() },
            Self::MnUrd { alpha } => Mix { flat: 0.0, global: alpha, local: 1.0 - alpha },
        }
    }
}

/// Each curve's share of `b_ij`.
#[derive(Clone, Copy, Default)]
pub struct Mix {
    pub flat: f64,
    pub global: f64,
    pub local: f64,
}
