//! Fails each call to a backend in turn. No panic, hang, leak, wrong result or invalid use follows.

mod injector;
mod program;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use injector::{Fault, Injector};
use rhi_conformance::hooks::Hooked;
use rhi_core::backend::{Backend, Null};
use rhi_core::{Device, Options, Result, Rule};

/// Runs the program on a new device whose call number `index` fails, and gives that call's name.
fn trial(backend: &Arc<dyn Backend>, injector: &Injector, fault: Fault, index: usize) -> Option<&'static str> {
    let mut state = injector.state();
    (state.due, state.struck, state.serials_before) = (Some((fault, index)), None, state.last_serial);
    drop(state);
    let holders = Arc::strong_count(&injector.0);
    let device = Device::new(Hooked::shared(backend.clone(), injector.clone()), &Options::default()).unwrap();
    let has_results = device.adapter().backend != "null";
    let check =
        |results: [Vec<u8>; 4]| assert!(!has_results || results == program::RIGHT, "wrong results: {results:?}");

    let outcome = program::run(&device).map(check);
    let struck = injector.state().struck;
    if let Err(error) = &outcome {
        assert!(struck.is_some(), "{error:?}");
        assert_eq!(error.rule(), if fault == Fault::Loss { Rule::DeviceLost } else { Rule::OutOfMemory }, "{error:?}");
    }
    match (fault, struck) {
        (Fault::Loss, Some(_)) => {
            let later = program::run(&device).unwrap_err();
            assert_eq!(later, outcome.err().unwrap_or_else(|| later.clone()), "a loss is one error");
        }
        (Fault::Hiccup | Fault::Famine, Some(_)) => {
            injector.state().due = None;
            check(program::run(&device).expect("work goes on once there is memory"));
        }
        // With memory never to come back, work that cannot be waited for is rightly leaked.
        (Fault::Famine, None) => injector.state().due = None,
        (_, None) => {}
    }
    drop(device);
    assert_eq!(injector.state().alive, [], "objects leaked");
    assert_eq!(Arc::strong_count(&injector.0), holders, "the backend or a command list leaked");
    assert_eq!(backend.take_messages(), [""; 0]);
    injector.state().struck
}

fn sweep(backend: Result<Box<dyn Backend>>, faults: &'static [Fault]) {
    let backend: Arc<dyn Backend> = backend.unwrap().into();
    let (progress, watched) = mpsc::channel();
    let sweeper = std::thread::spawn(move || {
        let injector = Injector::default();
        for &fault in faults {
            let next =
                |index| progress.send((fault, index)).ok().and_then(|()| trial(&backend, &injector, fault, index));
            let struck: Vec<_> = (0..).map_while(next).collect();
            let methods = BTreeSet::from_iter(&struck);
            println!("{fault:?} struck {} calls: {methods:?}", struck.len());
            // The core replays a bundle itself on some backends.
            let required = methods.iter().filter(|method| ***method != "create_bundle");
            assert_eq!(required.count(), 15, "the program reaches every method that the injector can fail");
        }
    });
    let mut last = None;
    loop {
        match watched.recv_timeout(Duration::from_secs(120)) {
            Ok(started) => last = Some(started),
            Err(RecvTimeoutError::Timeout) => panic!("it hangs at {last:?}"),
            Err(RecvTimeoutError::Disconnected) => return assert!(sweeper.join().is_ok(), "it fails at {last:?}"),
        }
    }
}

#[test]
fn the_core_survives_every_fault_at_every_call() {
    sweep(Ok(Box::new(Null::new())), &[Fault::Hiccup, Fault::Famine, Fault::Loss]);
}

#[test]
fn vulkan_survives_out_of_memory_and_loss_at_every_call() {
    sweep(rhi_vulkan::backend(&Options::default().driver_validation()), &[Fault::Hiccup, Fault::Loss]);
}

#[test]
fn wgpu_survives_out_of_memory_and_loss_at_every_call() {
    sweep(rhi_wgpu::backend(&Options::default()), &[Fault::Hiccup, Fault::Loss]);
}
