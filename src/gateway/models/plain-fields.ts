import type { Protocol } from "../../models/protocols.ts";

/** They shape a reply or label a request, and put nothing before the model. */
export const INERT_FIELDS = new Set(
  words(`model stream stream_options temperature top_p top_k min_p seed stop stop_sequences logit_bias logprobs
    top_logprobs frequency_penalty presence_penalty repetition_penalty repeat_penalty n max_tokens
    max_completion_tokens max_output_tokens metadata client_metadata user safety_identifier store include
    service_tier cache_control prompt_cache_key prompt_cache_retention`),
);

/** Text and schemas that stand before the conversation. */
export const PREAMBLE_FIELDS = new Set(
  words(`system instructions tools functions tool_choice function_call parallel_tool_calls response_format text
    output_config output_format`),
);

const OWN_FIELDS: Record<Protocol, string[]> = {
  messages: words("messages thinking context_management"),
  responses: words("input reasoning previous_response_id conversation truncation max_tool_calls"),
  chat: words(`messages reasoning reasoning_effort verbosity thinking enable_thinking thinking_budget
    preserve_thinking include_reasoning reasoning_format chat_template_kwargs`),
};

/** These bill beyond any reservation, or choose a model or an address past the rules. No grant lets them through. */
export const BARRED_FIELDS = new Set(
  words(`background best_of prediction audio modalities speed inference_geo n_predict max_new_tokens
    prompt_cache_options context_management fallbacks models route preset model_id api_base base_url api_key
    extra_body anthropic_beta`),
);

/** A list of what is known to be harmless, since each vendor has its own flag for searching the web. */
export function isPlainField(protocol: Protocol, name: string): boolean {
  return INERT_FIELDS.has(name) || PREAMBLE_FIELDS.has(name) || OWN_FIELDS[protocol].includes(name);
}

function words(text: string): string[] {
  return text.split(/\s+/);
}
