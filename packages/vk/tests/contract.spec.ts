import { describeAsking, describeContract } from '@workhitch/dsh-testkit/contract'
import { vk } from './far-side.ts'

describeContract(vk)
describeAsking(vk)
