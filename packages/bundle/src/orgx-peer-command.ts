#!/usr/bin/env node
import '../../orgx-peer/src/orgx-peer-command.ts'
