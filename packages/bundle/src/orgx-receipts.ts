#!/usr/bin/env node
import '../../orgx-peer/src/orgx-receipts.ts'
