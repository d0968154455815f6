//! Annotation dialects to genes and isoforms.
