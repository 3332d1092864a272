//! A case, and how a file of cases lists its own.

use std::sync::Arc;

use super::{Cx, LocalFuture, Outcome};

type Body = dyn for<'a> Fn(&'a Cx) -> LocalFuture<'a, Outcome> + Send + Sync;

/// One claim about a backend, and the code that checks it.
#[derive(Clone)]
pub struct Case {
    name: String,
    body: Arc<Body>,
}

impl Case {
    /// Makes a case. Its name is its claim.
    pub fn new(name: impl Into<String>, body: impl AsyncFn(&Cx) -> Outcome + Send + Sync + 'static) -> Self {
        let body = Arc::new(body);
        Self {
            name: name.into(),
            body: Arc::new(move |cx| {
                let body = body.clone();
                Box::pin(async move { body(cx).await })
            }),
        }
    }

    /// Its name, such as `order::a_copy_sees_earlier_writes_only`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether its name contains `text`, in any letter case.
    pub fn matches(&self, text: &str) -> bool {
        self.name.to_lowercase().contains(&text.to_lowercase())
    }

    pub(super) fn run<'a>(&self, cx: &'a Cx) -> LocalFuture<'a, Outcome> {
        (self.body)(cx)
    }
}

/// Collects the cases of one topic, whose name starts each of theirs.
pub struct Group<'a> {
    topic: &'a str,
    cases: &'a mut Vec<Case>,
}

impl<'a> Group<'a> {
    /// Adds to `cases` under `topic`.
    pub fn new(topic: &'a str, cases: &'a mut Vec<Case>) -> Self {
        Self { topic, cases }
    }

    /// Adds a case.
    pub fn add(&mut self, name: impl AsRef<str>, body: impl AsyncFn(&Cx) -> Outcome + Send + Sync + 'static) {
        self.cases.push(Case::new(format!("{}::{}", self.topic, name.as_ref()), body));
    }

    /// Adds a case for each row of a table, named `claim::Row` after the row's `Debug` text.
    pub fn each<T: std::fmt::Debug + Clone + Send + Sync + 'static>(
        &mut self,
        claim: &str,
        rows: impl IntoIterator<Item = T>,
        body: impl AsyncFn(&Cx, T) -> Outcome + Clone + Send + Sync + 'static,
    ) {
        for row in rows {
            // A name is typed in shells and names snapshot files, so it keeps only plain characters.
            let text = format!("{row:?}").replace('-', "minus");
            let words: Vec<&str> = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|w| !w.is_empty()).collect();
            let body = body.clone();
            self.add(format!("{claim}::{}", words.join("_")), async move |cx| body(cx, row.clone()).await);
        }
    }
}

/// Adds functions to a [`Group`] under their own names: `add!(group, first_claim, second_claim)`.
#[macro_export]
macro_rules! add {
    ($group:expr, $($case:ident),+ $(,)?) => {
        $($group.add(stringify!($case), $case);)+
    };
}
