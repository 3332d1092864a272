//! The faults of drivers that the backends of this repository run on. No fault of ours belongs here.

use crate::KnownFault;

/// Those that show through the backend called `backend`.
pub fn of(backend: &str) -> impl Iterator<Item = KnownFault> {
    FAULTS.iter().filter(move |(backends, _)| backends.contains(&backend)).map(|(_, fault)| *fault)
}

const FAULTS: &[(&[&str], KnownFault)] = &[];

#[cfg(test)]
mod tests {
    #[test]
    fn each_names_a_case_a_driver_a_symptom_and_a_reason() {
        let cases = crate::cases();
        for (_, fault) in super::FAULTS {
            assert!(cases.iter().any(|case| case.name().starts_with(fault.case)), "{fault:?}");
            assert!([fault.driver, fault.symptom, fault.reason].iter().all(|text| !text.is_empty()), "{fault:?}");
        }
    }
}
