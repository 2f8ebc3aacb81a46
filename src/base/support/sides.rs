//! A pair of values: one for the old build, and one for the new build.

use serde::Serialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub(crate) struct Sides<T> {
    pub old: T,
    pub new: T,
}

impl<T> Sides<T> {
    /// Returns a pair with the same value on both sides.
    pub fn same(both: T) -> Self
    where
        T: Clone,
    {
        Self { old: both.clone(), new: both }
    }

    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> Sides<U> {
        Sides { old: change(self.old), new: change(self.new) }
    }

    pub fn try_map<U, E>(self, mut change: impl FnMut(T) -> Result<U, E>) -> Result<Sides<U>, E> {
        Ok(Sides { old: change(self.old)?, new: change(self.new)? })
    }

    pub fn zip<U>(self, other: Sides<U>) -> Sides<(T, U)> {
        Sides { old: (self.old, other.old), new: (self.new, other.new) }
    }

    pub fn swapped(self) -> Self {
        Self { old: self.new, new: self.old }
    }

    pub fn as_ref(&self) -> Sides<&T> {
        Sides { old: &self.old, new: &self.new }
    }

    pub fn as_mut(&mut self) -> Sides<&mut T> {
        Sides { old: &mut self.old, new: &mut self.new }
    }

    pub fn are_equal(&self) -> bool
    where
        T: PartialEq,
    {
        self.old == self.new
    }
}

impl Sides<u64> {
    /// Adds old to old and new to new. The sums saturate at `u64::MAX`.
    pub fn saturating_add(self, other: Self) -> Self {
        self.zip(other).map(|(own, other)| own.saturating_add(other))
    }

    pub fn sum(figures: impl Iterator<Item = Self>) -> Self {
        figures.fold(Self::default(), Self::saturating_add)
    }
}

impl<T> Sides<Option<T>> {
    /// Returns both values, or `None` if either is missing.
    pub fn both(self) -> Option<Sides<T>> {
        Some(Sides { old: self.old?, new: self.new? })
    }

    /// Returns the new value, or the old value if there is no new one. It panics if both are missing.
    pub fn latest(self) -> T {
        self.new.or(self.old).expect("one side at least has it")
    }
}

impl<T> IntoIterator for Sides<T> {
    type Item = T;
    type IntoIter = std::array::IntoIter<T, 2>;

    fn into_iter(self) -> Self::IntoIter {
        [self.old, self.new].into_iter()
    }
}
