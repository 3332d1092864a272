//! The derive macros of `rhi-core`, which re-exports them.
