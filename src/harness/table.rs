//! Finding a harness's adapter.

use camino::Utf8Path;

use super::adapter::Adapter;
use super::install::Site;
use crate::core::Harness;
use crate::harnesses::for_each_harness;
use crate::store::Store;

macro_rules! define_adapters {
    ($($variant:ident in $folder:ident: $traits:expr,)*) => {
        pub fn adapter(harness: Harness) -> &'static dyn Adapter {
            match harness {
                $(Harness::$variant => super::$folder::ADAPTER,)*
            }
        }
    };
}
for_each_harness!(define_adapters);

/// Whether `name` is a variable that some harness sets for its children.
pub fn marks_children(name: &str) -> bool {
    Harness::ALL.into_iter().any(|harness| adapter(harness).program().marks_children(name))
}

/// Where the plugin files of every harness belong, for this binary.
pub fn site(store: &Store, binary: &Utf8Path) -> Site {
    Site::new(store, binary, Harness::ALL.map(|harness| adapter(harness).plugin()))
}
