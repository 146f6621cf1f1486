#!/usr/bin/env node
import '../../orgx-mcp/src/orgx-login.ts'
