//! The one design of error that every pgokit library has.

use std::path::Path;

use crate::error::Position;

/// What the error of every pgokit library can say, for code that handles several of them.
pub trait LocatedError: std::error::Error {
    /// The cause alone, without the file and the position.
    fn reason(&self) -> &dyn std::fmt::Display;
    /// The line or offset in the input, if the input is at fault.
    fn position(&self) -> Option<Position>;
    /// The file, if the library opened it.
    fn path(&self) -> Option<&Path>;
}

/// Defines a library's `Error` around its `ErrorKind`, which must implement `std::error::Error`.
///
/// The error prints as `FILE: line N: cause`, leaving out what it does not know. Its `source()` is
/// that of the kind. It is one pointer wide, so results stay cheap to return from hot loops.
///
/// ```
/// #[derive(Debug, thiserror::Error)]
/// pub enum ErrorKind {
///     #[error("{0}")]
///     Io(#[from] std::io::Error),
///     #[error("expected a count")]
///     NoCount,
/// }
///
/// pgokit_parse::error_type! {
///     /// Why counts could not be read.
///     pub struct Error(ErrorKind);
/// }
///
/// let error = Error::from(ErrorKind::NoCount).at_line(3).in_file("counts.txt");
/// assert_eq!(error.to_string(), "counts.txt: line 3: expected a count");
/// ```
#[macro_export]
macro_rules! error_type {
    ($(#[$attribute:meta])* pub struct $error:ident($kind:ty);) => {
        $(#[$attribute])*
        #[derive(Debug)]
        pub struct $error(::std::boxed::Box<$crate::ErrorParts<$kind>>);

        impl $error {
            /// The cause.
            pub fn kind(&self) -> &$kind {
                &self.0.kind
            }

            /// The cause, by value.
            pub fn into_kind(self) -> $kind {
                self.0.kind
            }

            /// The cause in words, without the file and the position.
            pub fn reason(&self) -> &dyn ::std::fmt::Display {
                match &self.0.reason {
                    Some(reason) => reason,
                    None => self.kind(),
                }
            }

            /// The same error, in more exact words than its kind has.
            #[must_use]
            pub fn with_reason(mut self, reason: impl Into<::std::string::String>) -> Self {
                self.0.reason = Some(reason.into());
                self
            }

            /// The line or offset in the input, if the input is at fault.
            pub fn position(&self) -> ::std::option::Option<$crate::Position> {
                self.0.position
            }

            /// The file, if it is known.
            pub fn path(&self) -> ::std::option::Option<&::std::path::Path> {
                self.0.path.as_deref()
            }

            /// The same error, at this position.
            #[must_use]
            pub fn at(mut self, position: $crate::Position) -> Self {
                self.0.position = Some(position);
                self
            }

            /// The same error, on this line, counted from 1.
            #[must_use]
            pub fn at_line(self, line: u64) -> Self {
                self.at($crate::Position::Line(line))
            }

            /// The same error, at this byte offset.
            #[must_use]
            pub fn at_offset(self, offset: u64) -> Self {
                self.at($crate::Position::Offset(offset))
            }

            /// The same error, with the file and the position of `other`.
            #[must_use]
            pub fn located_as(mut self, other: &dyn $crate::LocatedError) -> Self {
                self.0.position = other.position();
                self.0.path = other.path().map(::std::path::Path::to_owned);
                self
            }

            /// The same error, in this file, unless it names one already.
            #[must_use]
            pub fn in_file(mut self, path: impl AsRef<::std::path::Path>) -> Self {
                self.0.path.get_or_insert_with(|| path.as_ref().to_owned());
                self
            }
        }

        /// Names the file in the error of a result.
        #[allow(dead_code, reason = "not every library opens files")]
        pub(crate) trait InFile<T> {
            fn in_file(self, path: &::std::path::Path) -> ::std::result::Result<T, $error>;
        }

        impl<T, E: Into<$error>> InFile<T> for ::std::result::Result<T, E> {
            fn in_file(self, path: &::std::path::Path) -> ::std::result::Result<T, $error> {
                self.map_err(|error| error.into().in_file(path))
            }
        }

        impl ::std::convert::From<$kind> for $error {
            #[cold]
            fn from(kind: $kind) -> Self {
                Self(::std::boxed::Box::new($crate::ErrorParts {
                    kind,
                    reason: None,
                    position: None,
                    path: None,
                }))
            }
        }

        impl ::std::fmt::Display for $error {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                if let Some(path) = self.path() {
                    write!(f, "{}: ", path.display())?;
                }
                if let Some(position) = self.position() {
                    write!(f, "{position}: ")?;
                }
                write!(f, "{}", self.reason())
            }
        }

        impl ::std::error::Error for $error {
            fn source(&self) -> ::std::option::Option<&(dyn ::std::error::Error + 'static)> {
                ::std::error::Error::source(self.kind())
            }
        }

        impl $crate::LocatedError for $error {
            fn reason(&self) -> &dyn ::std::fmt::Display {
                $error::reason(self)
            }

            fn position(&self) -> ::std::option::Option<$crate::Position> {
                self.0.position
            }

            fn path(&self) -> ::std::option::Option<&::std::path::Path> {
                self.0.path.as_deref()
            }
        }
    };
}

/// The inside of an error that [`error_type!`] defines.
#[doc(hidden)]
#[derive(Debug)]
pub struct ErrorParts<K> {
    pub kind: K,
    pub reason: Option<String>,
    pub position: Option<Position>,
    pub path: Option<std::path::PathBuf>,
}
