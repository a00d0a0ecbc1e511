//! R8 and ProGuard mappings, from shrunk names back to the original ones.
//!
//! ```text
//! app.Cart -> a.a:                                 a class
//!     int app.Price.cents -> a                     a field; a holder means its class was merged in
//!     1:2:int app.Item.price():5:6 -> b            lines with one range and new name are an inline
//!     1:2:int total(app.Item[]):9 -> b             stack, whose last line is the method itself
//!       # {"id":"com.android.tools.r8.residualsignature","signature":"(La/b;)I"}
//!     3:4:void add(int):12:13 -> c                 a method that R8 wrapped in one that it made:
//!     3:4:void a.Cart.add(int):0 -> c              the outermost frame from the source is its name
//!       # {"id":"com.android.tools.r8.synthesized"}
//! app.Gone -> R8$$REMOVED$$CLASS$$0:               a class that is not in the app
//! ```
//!
//! A comment is about the line before it, and is given only at a method's first mention.

pub(crate) mod model;
mod read;
