// Who this peer says it is. No other values are known to be admitted, so they are the official plugin's.
export const PLUGIN_ID = 'orgx-deepseek-harness-plugin'
export const LICENSED_NAME = '@useorgx/deepseek-harness-plugin'
export const DRIVER = 'deepseek_harness'
export const PROTOCOL_VERSION = 1

export const DEFAULT_BASE_URL = 'https://useorgx.com'
/** The credential that holds the gateway key. */
export const API_KEY = 'ORGX_API_KEY'
