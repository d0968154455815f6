//! Tables, the salmon folder and the report.
