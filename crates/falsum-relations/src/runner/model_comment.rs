//! Asks a language model for a comment on a relation that did not pass, for `falsum web triage --model`.

use falsum_sandbox::Stop;
use serde::Deserialize;
use serde_json::json;

use super::Diagnosis;
use crate::Result;
use crate::model::{Model, object_schema};

impl Model {
    /// Adds the model's comment to a diagnosis. The inner error says why there is none.
    pub fn comment(
        &mut self,
        diagnosis: &mut Diagnosis,
        stop: &Stop,
    ) -> Result<std::result::Result<(), String>> {
        #[derive(Deserialize)]
        struct Comment {
            comment: String,
        }
        let task = "A metamorphic relation of a web app did not pass. In two sentences, say what the likely cause is, and what \
                    a person should look at first.";
        let data = json!({ "mustHold": diagnosis.template.info().must_hold, "outcome": diagnosis.reason, "evidence": diagnosis.evidence });
        let answer = self.ask::<Comment>(
            task,
            &data,
            &object_schema(json!({ "comment": { "type": "string" } })),
            stop,
        )?;
        Ok(answer.map(|answer| diagnosis.model_comment = Some(self.one_line(&answer.comment))))
    }
}
