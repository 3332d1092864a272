//! Property cases. proptest draws and shrinks the inputs, but its runner cannot await, so the loop
//! around them is here.

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use super::panic::contained;
use super::{Cx, Outcome, Stop};

/// How many simpler inputs are tried after a failure.
const MOST_SHRINKS: u32 = 2000;

impl Cx {
    /// Checks `claim` on inputs drawn from `strategy`, and reports the simplest one found to fail.
    /// The inputs depend only on the run's seed, so every backend gets the same ones.
    pub async fn property<S: Strategy>(&self, strategy: S, claim: impl AsyncFn(S::Value) -> Outcome) -> Outcome {
        let settings = &self.run.session.settings;
        let rng = TestRng::from_seed(RngAlgorithm::ChaCha, &settings.seed.to_le_bytes().repeat(4));
        let config = Config { failure_persistence: None, max_local_rejects: u32::MAX, ..Config::default() };
        let mut runner = TestRunner::new_with_rng(config, rng);
        // Driver messages are collected after each input, so that shrinking follows them too.
        let check = async |number, input| {
            self.run.session.observer.trying(number);
            contained(claim(input)).await.and(contained(self.run.settle()).await)
        };

        for number in 1..=settings.inputs {
            let mut tree = strategy.new_tree(&mut runner).map_err(|why| Stop::failure(format!("no input: {why}")))?;
            let mut simplest = match check(number, tree.current()).await {
                Ok(()) => continue,
                Err(skip @ Stop::Skip(_)) => return Err(skip),
                Err(failure) => (tree.current(), failure),
            };
            let mut failed = true;
            for _ in 0..MOST_SHRINKS {
                if !(if failed { tree.simplify() } else { tree.complicate() }) {
                    break;
                }
                failed = false;
                if let Err(failure @ Stop::Fail(_)) = check(number, tree.current()).await {
                    (simplest, failed) = ((tree.current(), failure), true);
                }
            }
            let (input, failure) = simplest;
            return Err(failure.about(format_args!("input {number} of seed {} shrinks to {input:?}", settings.seed)));
        }
        Ok(())
    }
}
