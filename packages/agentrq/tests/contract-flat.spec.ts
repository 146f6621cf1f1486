import { describeContractFor } from './contract.ts'

describeContractFor('flat', 'web')
