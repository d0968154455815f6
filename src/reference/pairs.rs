//! Two values of one kind, and the four things that can tell them apart.

use std::iter::Sum;
use std::marker::PhantomData;
use std::ops::{Add, AddAssign, Index, IndexMut};

/// One of two opposites.
pub trait Opposites: Copy {
    const BOTH: [Self; 2];

    /// Its rank in [`Self::BOTH`].
    fn is_second(self) -> bool;

    #[inline]
    fn second_if(condition: bool) -> Self {
        Self::BOTH[usize::from(condition)]
    }

    #[inline]
    fn opposite(self) -> Self {
        Self::second_if(!self.is_second())
    }
}

macro_rules! opposites {
    ($(#[$doc:meta])* $name:ident: $first:ident, $second:ident; $pair:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name {
            #[default]
            $first,
            $second,
        }

        impl Opposites for $name {
            const BOTH: [Self; 2] = [Self::$first, Self::$second];

            #[inline]
            fn is_second(self) -> bool {
                self == Self::$second
            }
        }

        pub type $pair<T> = Pair<$name, T>;
    };
}

opposites! {
    /// An end of a fragment or an isoform, as the genome has it.
    Side: Left, Right; BySide
}
opposites! {
    /// An end of a fragment or an isoform, as the RNA has it.
    End: Five, Three; ByEnd
}
opposites! {
    /// The strand of the genome that a fragment's first read lies on.
    Direction: Forward, Reverse; ByDirection
}
opposites! {
    /// Whether a fragment's first read lies on its gene's strand.
    Sense: Sense, Antisense; BySense
}

/// A value for each of two opposites, which only they can index.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pair<K, T>([T; 2], PhantomData<K>);

impl<K: Opposites, T> Pair<K, T> {
    /// In the order of the opposites' declaration.
    #[inline]
    pub const fn new(first: T, second: T) -> Self {
        Self([first, second], PhantomData)
    }

    #[inline]
    pub const fn both(value: T) -> Self
    where
        T: Copy,
    {
        Self([value; 2], PhantomData)
    }

    #[inline]
    pub fn from_fn(mut value: impl FnMut(K) -> T) -> Self {
        Self::new(value(K::BOTH[0]), value(K::BOTH[1]))
    }

    #[inline]
    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> Pair<K, U> {
        let [first, second] = self.0;
        Pair::new(change(first), change(second))
    }

    #[inline]
    pub fn zip<U, V>(self, other: Pair<K, U>, mut join: impl FnMut(T, U) -> V) -> Pair<K, V> {
        let ([first, second], [one, two]) = (self.0, other.0);
        Pair::new(join(first, one), join(second, two))
    }

    #[inline]
    pub fn each_ref(&self) -> Pair<K, &T> {
        Pair::new(&self.0[0], &self.0[1])
    }

    #[inline]
    pub fn each_mut(&mut self) -> Pair<K, &mut T> {
        let [first, second] = &mut self.0;
        Pair::new(first, second)
    }

    #[inline]
    pub fn into_array(self) -> [T; 2] {
        self.0
    }

    #[inline]
    pub fn sum(self) -> T
    where
        T: Add<Output = T>,
    {
        let [first, second] = self.0;
        first + second
    }
}

impl<K: Opposites, T> Index<K> for Pair<K, T> {
    type Output = T;

    #[inline]
    fn index(&self, key: K) -> &T {
        &self.0[usize::from(key.is_second())]
    }
}

impl<K: Opposites, T> IndexMut<K> for Pair<K, T> {
    #[inline]
    fn index_mut(&mut self, key: K) -> &mut T {
        &mut self.0[usize::from(key.is_second())]
    }
}

impl<K: Opposites, T: AddAssign> AddAssign for Pair<K, T> {
    #[inline]
    fn add_assign(&mut self, Self([first, second], _): Self) {
        self.0[0] += first;
        self.0[1] += second;
    }
}

impl<K: Opposites, T: AddAssign + Default> Sum for Pair<K, T> {
    fn sum<I: Iterator<Item = Self>>(pairs: I) -> Self {
        let mut sum = Self::from_fn(|_| T::default());
        pairs.for_each(|pair| sum += pair);
        sum
    }
}
