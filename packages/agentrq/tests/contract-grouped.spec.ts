import { describeContractFor } from './contract.ts'

describeContractFor('grouped', 'base')
